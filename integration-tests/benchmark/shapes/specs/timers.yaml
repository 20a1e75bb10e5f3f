# Gives each key's count when its timer fires.
name: timers
partitions: ${PARTITIONS:-4}

streams:
  in: { topic: in, format: text }
  out: { topic: out, format: text }

computations:
  count: { function: count_on_timer, input: in }
