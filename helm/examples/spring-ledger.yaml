# The ledger in Spring Boot. Its image, from connectors/java/Dockerfile, starts the JVM as the worker's companion.
#
#     helm install ledger ./helm -f helm/examples/spring-ledger.yaml \
#         --set-file 'files.payment\.avsc=schemas/examples/payment.avsc' \
#         --set-file 'files.balance\.avsc=schemas/examples/balance.avsc'
image:
  repository: potok-spring-ledger

# The JVM gets 512Mi, with a heap of 307 MiB. The worker's budget is 80% of the other 1Gi.
resources:
  limits:
    memory: 1536Mi
companion:
  memory: 512Mi
  javaOptions: -XX:+UseSerialGC

kafka:
  bootstrap: kafka:9092
registry:
  url: http://registry:8081

pipeline:
  partitions: 4
  dead_letters: true
  streams:
    payments: { topic: payments, format: avro, schema: payment.avsc, key: account }
    balances: { topic: balances, format: avro, schema: balance.avsc }
  computations:
    book: { function: ledger, input: payments }
