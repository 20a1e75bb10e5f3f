# For trying Potok out: `docker compose up --build`, and then http://localhost:9464/ with the token below.
# Nothing is kept when it stops.
name: potok

services:
  ledger:
    build:
      context: .
      args: { BIN: potok-examples }
    command: [run, ledger.yaml]
    working_dir: /etc/potok/config/examples
    ports: ["127.0.0.1:9464:9464"]
    read_only: true
    cap_drop: [ALL]
    tmpfs: ["/tmp:mode=1777", "/var/lib/potok:mode=1777"]
    volumes:
      - ./config/examples:/etc/potok/config/examples:ro
      - ./schemas/examples:/etc/potok/schemas/examples:ro
    environment:
      POTOK_BOOTSTRAP: kafka:19092
      POTOK_REGISTRY: http://registry:8080/apis/ccompat/v6
      POTOK_MEMORY: 256MiB
      POTOK_HTTP_TOKEN: only-for-trying-it
    # Potok waits until they answer.
    depends_on: [kafka, registry]

  kafka:
    image: docker.io/apache/kafka:4.2.0
    ports: ["127.0.0.1:9092:9092"]
    # The registry forgets its schemas when it stops, so the records that name them must go too.
    tmpfs: ["/tmp/kafka-logs:mode=1777"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /tmp/kafka-logs
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://localhost:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0

  registry:
    image: docker.io/apicurio/apicurio-registry-mem:2.3.1.Final
    ports: ["127.0.0.1:8081:8080"]
