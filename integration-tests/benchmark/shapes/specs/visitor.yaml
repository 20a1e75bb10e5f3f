# Gives each key's count at its first visit.
name: visitor
partitions: ${PARTITIONS:-4}

streams:
  in: { topic: in, format: text }
  out: { topic: out, format: text }

computations:
  count: { function: count_on_visit, input: in, visit_every: 1s }
