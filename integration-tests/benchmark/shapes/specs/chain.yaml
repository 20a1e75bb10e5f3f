# Counts after three repartitions, the last of which restores the key.
name: chain
partitions: ${PARTITIONS:-4}

streams:
  in: { topic: in, format: text }
  once: { key: . }
  twice: { key: . }
  thrice: { key: . }
  out: { topic: out, format: text }

computations:
  first: { function: rekey, input: in, outputs: { out: once }, params: { suffix: /1 } }
  second: { function: rekey, input: once, outputs: { out: twice }, params: { suffix: /2 } }
  third: { function: rekey, input: twice, outputs: { out: thrice }, params: { suffix: "" } }
  count: { function: count_each, input: thrice }
