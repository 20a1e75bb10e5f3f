name: no-sales
streams:
  lines: { topic: lines, format: text }
  sails: { topic: sails, format: json }
computations:
  parse: { function: parse, mode: ordered_source, input: lines, params: { separator: "," }, outputs: { sales: sails } }
