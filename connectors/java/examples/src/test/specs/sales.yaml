name: sales
dead_letters: true
streams:
  lines: { topic: lines, format: text }
  sales: { topic: sales, format: avro, key: product }
  counts: { topic: counts, format: text }
  currencies: { topic: currencies, format: text }
  rates: { topic: rates, format: json }
  converted: { topic: converted, format: json }
computations:
  parse: { function: parse, mode: ordered_source, input: lines, params: { separator: "," } }
  count: { function: count, input: sales, visit_every: 1h }
  convert: { function: convert, input: currencies, lookups: { rates: { stream: rates, replicated: true } } }
