cases:
  - name: orders come at the rate, which can change
    steps:
      - wait: 1s
      - expect: { counts: { orders: 100 } }
      - dynamic: { orders: { rate: 2 } }
      - wait: 1s
      - expect:
          outputs:
            orders: [contains: { id: 100 }, contains: { id: 101 }]
