# Laid over docker-compose.yml, this runs the same containers on S3 and RDS. See docs/aws.md.
x-rds: &rds
  VOXSCREEN_DATABASE_URL: ${VOXSCREEN_DATABASE_URL:?is an output of the stack}
  VOXSCREEN_DATABASE_PASSWORD: ${VOXSCREEN_DATABASE_PASSWORD:?is in the stack's secret}
  VOXSCREEN_SMTP_HOST: ${VOXSCREEN_SMTP_HOST:-}

x-on-rds: &on-rds
  environment: *rds
  volumes: ["./rds-ca.pem:/rds-ca.pem:ro"]

x-on-rds-and-s3: &on-rds-and-s3
  <<: *on-rds
  environment:
    <<: *rds
    VOXSCREEN_S3_BUCKET: ${VOXSCREEN_S3_BUCKET:?is an output of the stack}
    VOXSCREEN_S3_REGION: ${VOXSCREEN_S3_REGION:?is the stack's region}
    VOXSCREEN_S3_ENCRYPTION: ${VOXSCREEN_S3_ENCRYPTION:-}
    # With no key of our own, boto3 follows the usual credential chain.
    VOXSCREEN_S3_ACCESS_KEY: ""
    VOXSCREEN_S3_ENDPOINT_URL: ""
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_SESSION_TOKEN:

services:
  gateway: *on-rds
  data-manager: *on-rds-and-s3
  signal-worker: *on-rds-and-s3
  ml-worker: *on-rds
  notifier: *on-rds
  migrate:
    <<: *on-rds-and-s3
    depends_on: !override
      setup: { condition: service_completed_successfully }
  postgres: !reset null
  minio: !reset null
  mailpit: !reset null

networks:
  back:
    internal: false
