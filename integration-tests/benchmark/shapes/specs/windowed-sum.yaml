# The example of this name, with one function in Rust in place of its steps.
name: windowed-sum
partitions: 4
streams:
  sales: { topic: sales, format: json, key: store, event_time: at, disorder: 5s }
  sums: { topic: sums, format: json }
computations:
  sums: { function: windowed_sum, input: sales }
