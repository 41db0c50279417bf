# Kafka, EventStoreDB and two workers on one machine: docker compose -f infra/compose.yaml up --build --wait
# Nothing here has TLS or a password, so every port is published on loopback only.
name: council-ledger

services:
  kafka:
    image: apache/kafka:4.1.2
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

volumes:
  kafka:
  eventstore:
  signing-key:
