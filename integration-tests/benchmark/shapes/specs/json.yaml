# Decodes and encodes JSON. RECORD is narrow, wide or nested.
name: json
partitions: ${PARTITIONS:-4}

streams:
  in: { topic: in, format: json }
  out: { topic: out, format: json }

computations:
  echo: { function: "echo_${RECORD:-narrow}", input: in }
