cases:
  - name: paid sales are summed in each ten seconds
    steps:
      - send:
          sales:
            - value: { store: a, status: paid, quantity: 2, price: 100, discount: 10, at: 19000 }
            - value: { store: a, status: paid, quantity: 1, price: 7, discount: 0, at: 21000 }
            - value: { store: a, status: void, quantity: 9, price: 100, discount: 0, at: 18000 }
            - value: { store: a, status: paid, quantity: 1, price: 5, discount: 0, at: 17000 }
      - finish
      - expect:
          outputs:
            sums: [{ value: { store: a, from: 10000, cents: 195 } }, { value: { store: a, from: 20000, cents: 7 } }]
