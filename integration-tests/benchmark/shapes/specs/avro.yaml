# Decodes and encodes Avro. RECORD is narrow, wide or nested.
name: avro
partitions: ${PARTITIONS:-4}

streams:
  in: { topic: in, format: avro, schema: "${RECORD:-narrow}.avsc" }
  out: { topic: out, format: avro, schema: "${RECORD:-narrow}.avsc" }

computations:
  echo: { function: "echo_${RECORD:-narrow}", input: in }
