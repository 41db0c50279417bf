# Two set-ups on one machine:
#   Kafka, EventStoreDB and two workers:           docker compose -f infra/compose.yaml up --build --wait
#   PostgreSQL and two servers that run councils:  docker compose -f infra/compose.yaml up --build --wait server
# Nothing here has TLS or a password, so every port is published on loopback only. The servers ask for tokens.
name: council-ledger

services:
  kafka:
    image: apache/kafka:4.4.0
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:19093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_LISTENERS: HOST://:9092,CONTAINERS://:19092,CONTROLLER://:19093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,CONTAINERS://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTAINERS:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: ["CMD", "/opt/kafka/bin/kafka-broker-api-versions.sh", "--bootstrap-server", "kafka:19092"]
      interval: 15s
      timeout: 15s
      retries: 5
      start_period: 60s
    restart: unless-stopped

  eventstore:
    image: eventstore/eventstore:24.10.14
    ports: ["127.0.0.1:2113:2113"]
    environment:
      EVENTSTORE_INSECURE: "true"
      EVENTSTORE_CLUSTER_SIZE: 1
      EVENTSTORE_RUN_PROJECTIONS: None
    volumes: ["eventstore:/var/lib/eventstore"]
    # The image brings its own health check, of /health/live.
    restart: unless-stopped

  worker:
    build:
      context: ..
      dockerfile: infra/Dockerfile
    command: ["worker", "--brokers", "kafka:19092", "--health-file", "/tmp/healthy"]
    environment:
      COUNCIL_STORE: esdb://eventstore:2113?tls=false
      # The workers share the key that signs checkpoints. It is made on first use: back this volume up.
      COUNCIL_SIGNING_KEY: /data/signing-key
    volumes: ["signing-key:/data"]
    deploy:
      replicas: 2
    init: true
    depends_on:
      kafka: { condition: service_healthy }
      eventstore: { condition: service_healthy }
    healthcheck:
      test: ["CMD-SHELL", "find /tmp/healthy -newermt '30 seconds ago' | grep -q ."]
      interval: 10s
      timeout: 5s
      retries: 3
      start_period: 60s
    restart: unless-stopped

  postgres:
    profiles: ["server"]
    image: postgres:18
    # It has no password, so it publishes no port and only the servers share its network.
    networks: ["database"]
    environment:
      POSTGRES_USER: council
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "council"]
      interval: 2s
      timeout: 5s
      retries: 30
    restart: unless-stopped

  server:
    profiles: ["server"]
    build:
      context: ..
      dockerfile: infra/Dockerfile
    command: ["serve", "--run", "--host", "0.0.0.0", "--json", "--config", "/etc/council/council.config.json"]
    ports: ["127.0.0.1:7878-7879:7878"]
    networks: ["default", "database"]
    # Tokens, providers' keys and webhooks' secrets.
    env_file: [{ path: server/secrets.env, required: false }]
    environment:
      COUNCIL_STORE: postgres://council@postgres/council
      COUNCIL_SIGNING_KEY: /data/signing-key
    volumes: ["server-key:/data", "./server:/etc/council:ro"]
    deploy:
      replicas: 2
    init: true
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      test: ["CMD", "node", "-e", "fetch('http://127.0.0.1:7878/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
      interval: 5s
      timeout: 5s
      retries: 3
      start_period: 30s
    restart: unless-stopped

networks:
  database:
    internal: true

volumes:
  postgres:
  server-key:
  kafka:
  eventstore:
  signing-key:
