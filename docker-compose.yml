# configs/shop.yaml on three instances, with made-up traffic and monitoring. See docs/deploying.md.
#
#   export AGGSVC_HTTP__TOKEN=$(openssl rand -hex 16)    # optional: lets the page show records
#   docker compose up --build
name: aggsvc

x-aggsvc: &aggsvc
  build: .
  restart: unless-stopped
  volumes:
    - ./configs:/etc/aggsvc:ro
  environment:
    AGGSVC_KAFKA__BROKERS: kafka:19092
    AGGSVC_SCHEMA_REGISTRY__URL: http://registry:8081
    AGGSVC_HTTP__TOKEN: ${AGGSVC_HTTP__TOKEN:-}

x-after-kafka: &after-kafka
  kafka: {condition: service_healthy}

services:
  kafka:
    image: apache/kafka:4.2.0 # a lone 4.3.0 or 4.4.0 can break a transaction when it restarts
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_LISTENERS: HOST://:9092,CONTAINERS://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,CONTAINERS://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTAINERS:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:19092"]
      interval: 10s
      timeout: 15s
      retries: 12

  # The shop's records are JSON. This is for jobs that use Avro or Protobuf.
  registry:
    image: confluentinc/cp-schema-registry:8.0.0
    depends_on: *after-kafka
    ports: ["127.0.0.1:8081:8081"]
    environment:
      SCHEMA_REGISTRY_HOST_NAME: registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: kafka:19092
      SCHEMA_REGISTRY_KAFKASTORE_TOPIC_REPLICATION_FACTOR: 1

  generator:
    <<: *aggsvc
    command: [generate, -c, /etc/aggsvc/shop.yaml]
    depends_on: *after-kafka

  # An instance that starts before the generator has created its topics stops, and is restarted.
  aggsvc:
    <<: *aggsvc
    command: [run, -c, /etc/aggsvc/shop.yaml]
    depends_on: [generator]
    scale: 3
    ports: ["127.0.0.1:8090-8099:8080"]
    stop_grace_period: 30s

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro

  # Anyone on this machine may look. There is no account, and so no password.
  grafana:
    image: grafana/grafana:12.1.0
    depends_on: [prometheus]
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/aggsvc.json
    volumes:
      - ./deploy/grafana/datasources.yml:/etc/grafana/provisioning/datasources/aggsvc.yml:ro
      - ./deploy/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/aggsvc.yml:ro
      - ./deploy/grafana/dashboard.json:/etc/grafana/dashboards/aggsvc.json:ro
