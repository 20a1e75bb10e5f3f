cases:
  - name: an order follows its customer, and goes when either is deleted
    partitions: 4
    steps:
      - send:
          order_changes:
            - value: { op: c, after: &order { id: 1, customer_id: 7, total: "123456789012345678.90", placed_at: 1714557600123 } }
      - expect: { outputs: { customer_orders: [] } }

      - send:
          customer_changes:
            - value: { op: r, after: &ann { id: 7, name: Ann, credit_limit: "123456789012345678.89" } }
            - value: { op: r, after: &bob { id: 8, name: Bob, credit_limit: "123456789012345678.90" } }
      - expect:
          outputs:
            customer_orders:
              - key: "1"
                value: { order: 1, customer: Ann, total: "123456789012345678.90", over_limit: true, placed_at: 1714557600123 }

      - restart
      - send: { customer_changes: [{ value: { op: u, before: *ann, after: { <<: *ann, name: Anna } } }] }
      - send: { order_changes: [{ value: { op: u, before: *order, after: { <<: *order, customer_id: 8 } } }] }
      - expect:
          outputs:
            customer_orders:
              - { key: "1", contains: { customer: Anna } }
              - { key: "1", contains: { customer: Bob, over_limit: false } }

      - send: { customer_changes: [{ key: "8", value: { op: d, before: *bob } }, { key: "8", value: null }] }
      - expect: { outputs: { customer_orders: [{ key: "1", value: null }] } }

      - send: { customer_changes: [{ value: { op: c, after: *bob } }] }
      - send: { order_changes: [{ key: "1", value: { op: d, before: *order } }, { key: "1", value: null }] }
      - expect:
          outputs: { customer_orders: [{ key: "1", contains: { customer: Bob } }, { key: "1", value: null }] }
          state: { orders-join_tables.join_tables.sides: {} }

  - name: an order with no customer is left out
    steps:
      - send: { order_changes: [{ value: { op: c, after: { id: 2, total: 1, placed_at: 0 } } }] }
      - expect: { outputs: { customer_orders: [] }, dead_letters: [] }
