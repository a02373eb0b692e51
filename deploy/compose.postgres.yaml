# Puts Temporal's production server, on PostgreSQL, in place of the one that `serve` runs. Add POSTGRES_PASSWORD to the
# env file, and:
#
#   docker compose --env-file secrets.env -f compose.yaml -f compose.postgres.yaml up -d
#
# Unverified: the published images, Compose's own network, and the ui service. The rest has run on local stand-ins.
x-server: &server
  restart: unless-stopped
  logging: {driver: local}

x-client: &client
  depends_on:
    namespace: {condition: service_completed_successfully}

services:
  postgres:
    <<: *server
    image: ${POSTGRES_IMAGE:-postgres:16}
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:?add it to the env file}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that the image starts to create its files answers only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=temporal]
      interval: 3s
      retries: 40

  # Creates the two databases, or brings them up to this server's version.
  schema:
    image: &tools ${TEMPORAL_TOOLS_IMAGE:-temporalio/admin-tools:1.31.2}
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      SQL_PASSWORD: *password
    entrypoint: [/bin/sh, -ec]
    command:
      - |
        migrate() {
          tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u temporal --db $$1"
          $$tool create
          $$tool setup-schema -v 0.0
          $$tool update-schema -d "/etc/temporal/schema/postgresql/v12/$$2/versioned"
        }
        migrate temporal temporal
        migrate temporal_visibility visibility

  temporal:
    <<: *server
    image: ${TEMPORAL_SERVER_IMAGE:-temporalio/server:1.31.2}
    depends_on:
      schema: {condition: service_completed_successfully}
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yaml
    configs: [{source: dynamic, target: /etc/temporal/dynamic.yaml}]
    # It has no authentication.
    ports: ["127.0.0.1:7233:7233"]

  namespace:
    image: *tools
    depends_on: [temporal]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    entrypoint: [/bin/sh, -ec]
    command:
      - |
        for try in $$(seq 60); do
          temporal operator namespace describe --namespace default && exit
          temporal operator namespace create --namespace default --retention 336h || true
          sleep 2
        done
        exit 1

  ui:
    <<: *server
    image: ${TEMPORAL_UI_IMAGE:-temporalio/ui:2.49.1}
    depends_on: [temporal]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ["127.0.0.1:8233:8080"]

  serve:
    <<: *client
    environment:
      TEMPORAL_ADDRESS: 127.0.0.1:7233
  sandbox: *client
  translate: *client
  docs-audit: *client

configs:
  dynamic:
    content: |
      frontend.enableServerVersionCheck: [{value: false}]
      # Priorities, which start the slowest CLI first, order only the tasks of one partition.
      matching.numTaskqueueWritePartitions: [{value: 1}]

volumes:
  postgres:
