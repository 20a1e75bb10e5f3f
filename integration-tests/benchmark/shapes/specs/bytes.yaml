# Copies values of any size.
name: bytes
partitions: ${PARTITIONS:-4}

streams:
  in: { topic: in, format: bytes }
  out: { topic: out, format: bytes }

computations:
  echo: { function: echo_bytes, input: in }
