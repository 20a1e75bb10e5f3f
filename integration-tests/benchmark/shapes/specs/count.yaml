# Counts the messages of each key, with FUNCTION.
name: count
partitions: ${PARTITIONS:-4}

streams:
  in: { topic: in, format: text }
  out: { topic: out, format: text }

computations:
  count: { function: "${FUNCTION:-count_each}", input: in }
