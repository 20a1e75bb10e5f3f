# Copies a topic: each record with its key, value, headers and timestamp.
name: copy
partitions: 4

streams:
  originals: { topic: originals, format: bytes }
  copies: { topic: copies, format: bytes }

computations:
  copy: { function: copy, input: originals }
