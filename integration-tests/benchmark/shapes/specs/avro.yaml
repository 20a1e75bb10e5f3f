# Decodes and encodes Avro. RECORD is narrow, wide or nested; each has its own topics, and so its own subjects.
name: avro
partitions: ${PARTITIONS:-4}

streams:
  in: { topic: "in-${RECORD:-narrow}", format: avro, schema: "${RECORD:-narrow}.avsc" }
  out: { topic: "out-${RECORD:-narrow}", format: avro, schema: "${RECORD:-narrow}.avsc" }

computations:
  echo: { function: "echo_${RECORD:-narrow}", input: in }
