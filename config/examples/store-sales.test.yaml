cases:
  - name: a minute's paid sales are totalled once each, with the store's name
    partitions: 4
    steps:
      - seed: { stores: { s1: { id: s1, name: Harbour, city: Gdynia } } }
      - send:
          sales:
            - value: { id: 1, store: s1, status: paid, quantity: 2, price: 19.99, at: "2024-05-01T10:00:30Z" }
            - value: { id: 2, store: s1, status: void, quantity: 1, price: 500, at: "2024-05-01T10:00:31Z" }
            - value: { id: 3, store: s2, status: paid, quantity: 1, price: 5, at: "2024-05-01T10:00:32Z" }
            - value: { id: 1, store: s1, status: paid, quantity: 2, price: 19.99, at: "2024-05-01T10:00:30Z" }
      - restart
      - send:
          sales:
            - value: { id: 4, store: s1, status: paid, quantity: 3, price: 0.1, at: "2024-05-01T10:00:25Z" }
      - expect: { outputs: { minutes: [] } }
      - watermark: 2024-05-01T10:01:00Z
      - expect:
          order: by_key
          outputs:
            minutes:
              - key: s1
                value: { minute: "2024-05-01T10:00:00Z", sales: 2, revenue: 40.28, dearest: 19.99, store: Harbour, city: Gdynia }
              - key: s2
                value: { minute: "2024-05-01T10:00:00Z", sales: 1, revenue: 5, dearest: 5, store: s2, city: null }

  - name: a sale whose minute has closed is kept apart
    steps:
      - watermark: 2024-05-01T10:01:00Z
      - send:
          sales:
            - value: { id: 1, store: s1, status: paid, quantity: 1, price: 5, at: "2024-05-01T10:00:59Z" }
      - finish
      - expect: { all_to: { late_sales: 1 } }

  - name: a sale with no price is a dead letter, and a tombstone is nothing
    steps:
      - send:
          sales:
            - value: { id: 1, store: s1, status: paid, quantity: 1, at: "2024-05-01T10:00:00Z" }
            - { key: "2", value: null }
      - finish
      - expect:
          outputs: { minutes: [] }
          dead_letters: [{ cause: "there is no field `price`" }]
