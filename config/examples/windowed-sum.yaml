# A filter, a map and a windowed sum, which the benchmark times beside the same job in Rust and in Kafka Streams.
name: windowed-sum
partitions: 4
streams:
  sales: { topic: sales, format: json, key: store, event_time: at, disorder: 5s }
  sums: { topic: sums, format: json }
computations:
  sums:
    input: sales
    steps:
      - filter: status == 'paid' && quantity > 0
      - map: { fields: { cents: quantity * price - discount } }
      - aggregate:
          window: { tumbling: 10s }
          fields: { store: key(), from: windowStart(), cents: sum(cents) }
    output: sums
