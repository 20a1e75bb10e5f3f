# Two pods on a Kafka that asks for SCRAM over TLS, with a registry that asks for a password. Add an image and a spec.
replicas: 2
standby: true

kafka:
  bootstrap: kafka-1:9093,kafka-2:9093
  properties:
    security.protocol: sasl_ssl
    sasl.mechanism: SCRAM-SHA-512
    sasl.username: { secret: kafka-login, key: username }
    sasl.password: { secret: kafka-login, key: password }
    ssl.ca.pem: { secret: kafka-ca, key: ca.crt }

registry:
  url: { secret: registry-login, key: url }
  user: { secret: registry-login, key: username }
  password: { secret: registry-login, key: password }
