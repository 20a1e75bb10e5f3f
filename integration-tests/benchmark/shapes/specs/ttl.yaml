# Counts, and forgets each key soon after.
name: ttl
partitions: ${PARTITIONS:-4}

streams:
  in: { topic: in, format: text }
  out: { topic: out, format: text }

computations:
  count: { function: count_each, input: in, state: { total: { ttl: 2s } } }
