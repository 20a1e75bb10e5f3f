# Copies values through ten nodes.
name: graph
partitions: ${PARTITIONS:-4}

streams:
  in: { topic: in, format: bytes }
  out: { topic: out, format: bytes }

computations:
  echo:
    nodes:
      n1: { function: echo_bytes, input: in, outputs: { out: s1 } }
      n2: { function: echo_bytes, input: s1, outputs: { out: s2 } }
      n3: { function: echo_bytes, input: s2, outputs: { out: s3 } }
      n4: { function: echo_bytes, input: s3, outputs: { out: s4 } }
      n5: { function: echo_bytes, input: s4, outputs: { out: s5 } }
      n6: { function: echo_bytes, input: s5, outputs: { out: s6 } }
      n7: { function: echo_bytes, input: s6, outputs: { out: s7 } }
      n8: { function: echo_bytes, input: s7, outputs: { out: s8 } }
      n9: { function: echo_bytes, input: s8, outputs: { out: s9 } }
      n10: { function: echo_bytes, input: s9, outputs: { out: out } }
