# The ledger, with a panic in place of its error.
name: panicking-ledger
partitions: 4
dead_letters: { topic: ledger-dead-letters }

streams:
  payments: { topic: payments, format: avro, schema: ../../../../schemas/examples/payment.avsc, key: account }
  balances: { topic: balances, format: avro, schema: ../../../../schemas/examples/balance.avsc }

computations:
  book: { function: panicking_ledger, input: payments }
