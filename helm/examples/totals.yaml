# Each store's revenue in each minute. It uses only standard functions, so it runs on the stock image.
kafka:
  bootstrap: kafka:9092

pipeline:
  partitions: 4
  dead_letters: true
  topics:
    format: json
  streams:
    sales: { topic: sales, key: store }
    totals: { topic: store-totals, configs: { retention.ms: 30d } }
  computations:
    total:
      input: sales
      steps:
        - filter: quantity > 0
        - aggregate:
            window: { tumbling: 1m }
            fields: { store: key(), from: windowStart(), revenue: sum(quantity * price) }
      output: totals
