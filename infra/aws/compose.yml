# Laid over docker-compose.yml, this runs the same containers on S3 and RDS. See docs/aws.md.
x-rds: &rds
  VOXSCREEN_DATABASE_URL: ${VOXSCREEN_DATABASE_URL:?is an output of the stack}
  VOXSCREEN_SMTP_HOST: ${VOXSCREEN_SMTP_HOST:-}

x-s3: &s3
  VOXSCREEN_S3_BUCKET: ${VOXSCREEN_S3_BUCKET:?is an output of the stack}
  VOXSCREEN_S3_REGION: ${VOXSCREEN_S3_REGION:?is the stack's region}
  VOXSCREEN_S3_ENCRYPTION: ${VOXSCREEN_S3_ENCRYPTION:-}
  # With no key of our own, boto3 follows the usual credential chain, and so takes the role in this file.
  VOXSCREEN_S3_ACCESS_KEY: ""
  VOXSCREEN_S3_ENDPOINT_URL: ""
  AWS_CONFIG_FILE: /secrets/aws_config
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:

x-owners-password: &owners-password
  VOXSCREEN_DATABASE_PASSWORD: ${VOXSCREEN_DATABASE_PASSWORD:?is in the stack's secret}

x-on-rds: &on-rds
  environment: *rds
  volumes: ["./rds-ca.pem:/rds-ca.pem:ro"]

x-on-rds-and-s3: &on-rds-and-s3
  <<: *on-rds
  environment:
    <<: [*rds, *s3]

x-owner: &owner
  <<: *on-rds
  environment:
    <<: [*rds, *s3, *owners-password]

services:
  gateway: *on-rds
  data-manager: *on-rds-and-s3
  signal-worker: *on-rds-and-s3
  ml-worker: *on-rds
  notifier: *on-rds
  operator: *owner
  setup:
    environment: *owners-password
  migrate:
    <<: *owner
    command: [voxscreen, migrate, --database-roles]
    depends_on: !override
      roles: { condition: service_completed_successfully }
  postgres: !reset null
  minio: !reset null
  mailpit: !reset null

  # Every container can get the instance's role. It opens nothing without one of these two secrets.
  roles:
    image: voxscreen
    pull_policy: never
    read_only: true
    cap_drop: [ALL]
    network_mode: none
    command:
      - sh
      - -euc
      - |
        umask 077
        give() {
          rm -f "$$1/aws_config"
          test -z "$$2" || printf '%s\n' '[default]' "role_arn = $$2" "external_id = $$3" "region = $$REGION" \
            'credential_source = Ec2InstanceMetadata' >"$$1/aws_config"
        }
        give /volumes/signal-worker-secrets "$$READER_ROLE" "$$READER_SECRET"
        give /volumes/data-manager-secrets "$$WRITER_ROLE" "$$WRITER_SECRET"
        give /volumes/storage-secrets "$$WRITER_ROLE" "$$WRITER_SECRET"
    environment:
      REGION: ${VOXSCREEN_S3_REGION:-}
      READER_ROLE: ${S3_READER_ROLE:-}
      READER_SECRET: ${S3_READER_SECRET:-}
      WRITER_ROLE: ${S3_WRITER_ROLE:-}
      WRITER_SECRET: ${S3_WRITER_SECRET:-}
    volumes:
      - signal-worker-secrets:/volumes/signal-worker-secrets
      - data-manager-secrets:/volumes/data-manager-secrets
      - storage-secrets:/volumes/storage-secrets
    depends_on:
      setup: { condition: service_completed_successfully }

networks:
  back:
    internal: false
