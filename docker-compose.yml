# `docker compose up` serves http://localhost:8000. docs/operations.md covers the first admin, TLS,
# scaling and backup. Settings go in a .env file beside this one; a name with no value below passes through.
name: voxscreen

x-server: &server
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [back]
  logging:
    driver: local

x-voxscreen: &voxscreen
  <<: *server
  image: voxscreen
  # `setup` builds the image when there is none. It is on no registry, where the name could be anybody's.
  pull_policy: never
  init: true
  read_only: true
  # Large uploads wait here, so audio never reaches a disk unencrypted.
  tmpfs: ["/tmp:size=2g,mode=1777"]
  # Equal limits leave no swap, for /tmp or for the process. They are not meant to be reached.
  mem_limit: 64g
  memswap_limit: 64g

x-service: &service
  <<: *voxscreen
  stop_grace_period: 30s
  depends_on:
    migrate: { condition: service_completed_successfully }
  healthcheck:
    test:
      - CMD
      - python
      - -Sc
      - >-
        import http.client as http; link = http.HTTPConnection('127.0.0.1:9100');
        link.request('GET', '/readyz'); raise SystemExit(link.getresponse().status != 200)
    interval: 15s
    timeout: 10s
    start_period: 2m

x-settings: &settings
  VOXSCREEN_HOST: 0.0.0.0
  VOXSCREEN_METRICS_PORT: 9100
  VOXSCREEN_SECRETS_DIR: /secrets
  VOXSCREEN_KEYS_DIR: /secrets
  VOXSCREEN_DATABASE_URL: postgresql://voxscreen@postgres:5432/voxscreen
  VOXSCREEN_PUBLIC_URL: ${VOXSCREEN_PUBLIC_URL:-http${VOXSCREEN_DOMAIN:+s}://${VOXSCREEN_DOMAIN:-localhost:${VOXSCREEN_PORT:-8000}}}
  VOXSCREEN_SMTP_HOST: ${VOXSCREEN_SMTP_HOST:-mailpit}
  VOXSCREEN_AUDIO_RETENTION_DAYS:
  VOXSCREEN_CHORE_INTERVAL_S:
  VOXSCREEN_DIGEST_HOUR_UTC:
  VOXSCREEN_ESCALATE_AFTER_S:
  VOXSCREEN_ESCALATE_URGENT_AFTER_S:
  VOXSCREEN_HELPERS:
  VOXSCREEN_HELPER_MEMORY_MB:
  VOXSCREEN_HELPER_TIMEOUT_S:
  VOXSCREEN_LOG_LEVEL:
  VOXSCREEN_MAIL_FROM:
  VOXSCREEN_MODEL:
  VOXSCREEN_ORPHAN_GRACE_S:
  VOXSCREEN_PAIRING_CODE_LIFETIME_S:
  VOXSCREEN_REQUIRE_SECOND_FACTOR:
  VOXSCREEN_SENTENCES:
  VOXSCREEN_UPLOADS_PER_MINUTE:
  VOXSCREEN_WEBHOOK_ALLOWED_HOSTS:
  VOXSCREEN_PUSH_ALLOWED_HOSTS:

x-store: &store
  VOXSCREEN_S3_ENDPOINT_URL: http://minio:9000
  VOXSCREEN_S3_BUCKET: voxscreen
  VOXSCREEN_S3_REGION: us-east-1
  VOXSCREEN_S3_ENCRYPTION: AES256

# Only these one-off containers are PostgreSQL's owner and MinIO's root.
x-owner: &owner
  <<: *voxscreen
  restart: "no"
  volumes: ["storage-secrets:/secrets:ro", "signing-keys:/keys:ro"]

x-owner-settings: &owner-settings
  <<: [*settings, *store]
  VOXSCREEN_S3_ACCESS_KEY: voxscreen
  VOXSCREEN_KEYS_DIR: /keys
  VOXSCREEN_SEALING_KEYS:

services:
  gateway:
    <<: *service
    command: [voxscreen, service, gateway]
    environment:
      <<: *settings
      VOXSCREEN_PORT: 8000
      VOXSCREEN_DATA_MANAGER_URL: http://data-manager:8000
      # Only Caddy and this machine can reach the gateway, and both arrive from Docker's private ranges.
      VOXSCREEN_TRUSTED_PROXIES: ${VOXSCREEN_TRUSTED_PROXIES:-10.0.0.0/8,172.16.0.0/12,192.168.0.0/16}
      VOXSCREEN_DATABASE_USER: voxscreen_gateway
      VOXSCREEN_TOKEN_KEYS:
      VOXSCREEN_GATEWAY_KEYS:
      VOXSCREEN_SEALING_KEYS:
      VOXSCREEN_LOCAL_LOGIN:
      VOXSCREEN_OIDC_ISSUER:
      VOXSCREEN_OIDC_CLIENT_ID:
      VOXSCREEN_OIDC_CLIENT_SECRET:
      VOXSCREEN_OIDC_NAME:
      VOXSCREEN_OIDC_SECOND_FACTOR:
      VOXSCREEN_OIDC_TRUSTED_DOMAINS:
    volumes: ["gateway-secrets:/secrets:ro"]
    # `front` is also its way out to a sign-on provider.
    networks: [front, back]
    ports: ["127.0.0.1:${VOXSCREEN_PORT:-8000}:8000"]

  data-manager:
    <<: *service
    command: [voxscreen, service, data-manager]
    environment:
      <<: [*settings, *store]
      VOXSCREEN_PORT: 8000
      VOXSCREEN_DATABASE_USER: voxscreen_data_manager
      VOXSCREEN_S3_ACCESS_KEY: data-manager
      VOXSCREEN_GATEWAY_KEYS:
    volumes: ["data-manager-secrets:/secrets:ro"]

  signal-worker:
    <<: *service
    command: [voxscreen, service, signal-worker]
    environment:
      <<: [*settings, *store]
      VOXSCREEN_DATABASE_USER: voxscreen_signal_worker
      VOXSCREEN_S3_ACCESS_KEY: signal-worker
    volumes: ["signal-worker-secrets:/secrets:ro"]

  ml-worker:
    <<: *service
    command: [voxscreen, service, ml-worker]
    environment:
      <<: *settings
      VOXSCREEN_DATABASE_USER: voxscreen_ml_worker
    volumes: ["ml-worker-secrets:/secrets:ro"]

  notifier:
    <<: *service
    command: [voxscreen, service, notifier]
    environment:
      <<: *settings
      VOXSCREEN_DATABASE_USER: voxscreen_notifier
      VOXSCREEN_SEALING_KEYS:
    # Mailpit speaks plain SMTP. A mail server of your own must not inherit that.
    env_file: infra/mail/${VOXSCREEN_SMTP_HOST:+own-}server.env
    volumes: ["notifier-secrets:/secrets:ro"]
    networks: [back, outward]

  # Makes the secrets on the first start, and hands each container only those that it needs.
  setup:
    <<: *voxscreen
    build:
      context: .
      dockerfile: infra/Dockerfile
    restart: "no"
    command:
      - sh
      - -euc
      - |
        voxscreen secrets create
        cd /volumes/secrets
        cp -u voxscreen_database_password /volumes/database-secret
        cp -u voxscreen_database_password voxscreen_s3_secret_key /volumes/storage-secrets
        cp -u voxscreen_s3_secret_key /volumes/minio-secrets
        # Never replaced: no other key can read the recordings.
        test -s /volumes/minio-secrets/minio_kms_secret_key || cp minio_kms_secret_key /volumes/minio-secrets
    environment:
      VOXSCREEN_SECRETS_DIR: /volumes/secrets
      VOXSCREEN_KEYS_DIR: /volumes/signing-keys
      VOXSCREEN_TOKEN_KEYS:
      VOXSCREEN_GATEWAY_KEYS:
      VOXSCREEN_SEALING_KEYS:
    volumes:
      - secrets:/volumes/secrets
      - database-secret:/volumes/database-secret
      - storage-secrets:/volumes/storage-secrets
      - minio-secrets:/volumes/minio-secrets
      - signing-keys:/volumes/signing-keys
      - gateway-secrets:/volumes/gateway-secrets
      - data-manager-secrets:/volumes/data-manager-secrets
      - signal-worker-secrets:/volumes/signal-worker-secrets
      - ml-worker-secrets:/volumes/ml-worker-secrets
      - notifier-secrets:/volumes/notifier-secrets
      # A new volume takes its owner from the image's folder, which lets these servers run without root.
      - objects:/volumes/objects
      - mail:/volumes/mail
      - certificates:/volumes/certificates

  # services/voxscreen/clinic/privileges.py says what each service's accounts may do.
  migrate:
    <<: *owner
    command: [voxscreen, migrate, --database-roles, --store-accounts]
    environment: *owner-settings
    depends_on:
      setup: { condition: service_completed_successfully }
      postgres: { condition: service_healthy }
      minio: { condition: service_healthy }

  # For `docker compose run --rm -T operator voxscreen backup -`, and `restore`. `up` does not start it.
  operator:
    <<: *owner
    profiles: [operator]
    command: [voxscreen, --help]
    environment:
      <<: *owner-settings
      VOXSCREEN_BACKUP_PASSPHRASE:
      VOXSCREEN_BACKUP_RECIPIENTS:
      VOXSCREEN_BACKUP_IDENTITY:
    # An earlier release's rows are migrated here, and may need more than an upload does.
    tmpfs: ["/tmp:mode=1777"]
    # Docker would keep its output, which is the backup.
    logging:
      driver: none

  postgres:
    <<: *server
    image: ${POSTGRES_IMAGE:-postgres:18}
    user: postgres
    # Terse errors leave out the failing row, which may hold a name.
    command: [postgres, -c, max_connections=300, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: voxscreen
      POSTGRES_DB: voxscreen
      POSTGRES_PASSWORD_FILE: /secrets/voxscreen_database_password
    volumes: ["database:/var/lib/postgresql", "database-secret:/secrets:ro"]
    shm_size: 256m
    stop_grace_period: 1m
    depends_on: &after-setup
      setup: { condition: service_completed_successfully }
    healthcheck:
      # Over TCP, since the server that runs during the first start listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=voxscreen]
      interval: 5s
      start_period: 2m

  minio:
    <<: *server
    image: ${MINIO_IMAGE:-pgsty/silo:RELEASE.2026-11-12T00-00-00Z}
    user: "10001:10001"
    command: [server, /data, --address, "0.0.0.0:9000", --certs-dir, /tmp/certs]
    environment:
      MINIO_ROOT_USER: voxscreen
      MINIO_ROOT_PASSWORD_FILE: /secrets/voxscreen_s3_secret_key
      MINIO_KMS_SECRET_KEY_FILE: /secrets/minio_kms_secret_key
      MINIO_KMS_AUTO_ENCRYPTION: "on"
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    volumes: ["objects:/data:nocopy", "minio-secrets:/secrets:ro"]
    tmpfs: ["/tmp:mode=1777"]
    depends_on: *after-setup
    healthcheck:
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:9000/minio/health/cluster"]
      interval: 5s
      start_period: 2m

  # Keeps the mail until VOXSCREEN_SMTP_HOST names a real server.
  mailpit:
    <<: *server
    image: ${MAILPIT_IMAGE:-axllent/mailpit:v1.30.1}
    user: "10001:10001"
    command: [--disable-version-check, --smtp-disable-rdns]
    environment:
      MP_DATABASE: /mail/mailpit.db
      MP_MAX_MESSAGES: 10000
      MP_SMTP_BIND_ADDR: 0.0.0.0:1025
      MP_UI_BIND_ADDR: 0.0.0.0:8025
    volumes: ["mail:/mail:nocopy"]
    depends_on: *after-setup
    healthcheck:
      test: [CMD, /mailpit, readyz]
      interval: 15s

  # Runs with COMPOSE_PROFILES=tls, for the host name in VOXSCREEN_DOMAIN.
  caddy:
    <<: *server
    profiles: [tls]
    image: ${CADDY_IMAGE:-caddy:2.11}
    user: "10001:10001"
    cap_add: [NET_BIND_SERVICE]
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    environment:
      DOMAIN: ${VOXSCREEN_DOMAIN:-localhost}
      GATEWAY: gateway:8000
      HTTP_PORT: 80
      HTTPS_PORT: 443
      XDG_DATA_HOME: /certificates
      XDG_CONFIG_HOME: /certificates
    volumes: ["./infra/Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/certificates:nocopy"]
    networks: [edge, front]
    ports: ["80:80", "443:443"]
    depends_on: [gateway]
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 15s

  # Runs with COMPOSE_PROFILES=monitoring.
  prometheus:
    <<: *server
    profiles: [monitoring]
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    volumes: ["./infra/prometheus:/etc/prometheus:ro", "metrics:/prometheus"]
    networks: [back, outward]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]
      interval: 15s

networks:
  # With no IPv6 of its own, Caddy would see every IPv6 visitor at one address, and they would share a throttle.
  edge:
    enable_ipv6: ${CADDY_IPV6:-true}
  front:
  # No route out: what decodes strangers' files and holds the recordings cannot reach the internet.
  back:
    internal: true
  outward:

volumes:
  database:
  objects:
  mail:
  certificates:
  metrics:
  secrets:
  database-secret:
  storage-secrets:
  minio-secrets:
  signing-keys:
  gateway-secrets:
  data-manager-secrets:
  signal-worker-secrets:
  ml-worker-secrets:
  notifier-secrets:
