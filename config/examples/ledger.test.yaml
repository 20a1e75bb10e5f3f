cases:
  - name: each payment gives its account's balance
    steps:
      - send:
          payments:
            - value: { id: 1, account: a, amount: 70, at: 1700000000000, memo: rent }
            - value: { id: 2, account: b, amount: 5, at: 1700000001000 }
            - value: { id: 3, account: a, amount: -20, at: 1700000002000 }
      - expect:
          all_to: { balances: 3 }
          outputs:
            balances:
              - { key: a, contains: { balance: 70 } }
              - { key: b, contains: { balance: 5 } }
              - { key: a, value: { account: a, balance: 50, payments: 2, last_payment: 3, at: 1700000002000 } }

  - name: a payment that overflows, or is not Avro, is set aside and leaves no trace
    steps:
      - seed: { book.totals: { a: { balance: 9223372036854775800, payments: 4 } } }
      - send:
          payments:
            - value: { id: 5, account: a, amount: 8, at: 1700000000000 }
            - { key: a, bytes: not Avro }
            - value: { id: 6, account: a, amount: 7, at: 1700000001000 }
      - expect:
          dead_letters:
            - { key: a, contains: { id: 5 }, node: book, cause: the balance overflows }
            - { bytes: not Avro, cause: cannot be read }
          outputs:
            balances: [contains: { last_payment: 6 }]
          state:
            book.totals: { a: { balance: 9223372036854775807, payments: 5 } }
