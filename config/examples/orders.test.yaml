cases:
  - name: an order is priced and gets its customer's name
    steps:
      - seed: { customers: { c1: { id: c1, name: Tea room } } }
      - send:
          orders:
            - value: { customer: c1, product: tea, quantity: 2 }
            - value: { customer: c2, product: cake, quantity: 1 }
      - expect:
          all_to: { bills: 2 }
          outputs:
            priced: [contains: { cents: 700, name: null }, contains: { cents: 420, name: null }]
            bills:
              - value: { customer: c1, name: Tea room, cents: 700 }
              - value: { customer: c2, name: null, cents: 420 }

  - name: passing the limit raises one alert
    only: [billing.watch]
    steps:
      - dynamic: { billing.watch: { limit: 1000 } }
      - send:
          bills:
            - { key: c1, value: { customer: c1, cents: 600 } }
            - { key: c1, value: { customer: c1, cents: 600 } }
            - { key: c1, value: { customer: c1, cents: 600 } }
      - expect:
          outputs:
            alerts: [{ value: { customer: c1, spent: 1200 }, parents: [bills#1] }]

  - name: a product with no price stops its partition
    services:
      catalog: { type: price_list, cents: { cake: 100 } }
    steps:
      - send: { orders: [value: { customer: c1, product: tea, quantity: 1 }] }
      - fails: '"tea" has no price'
      - expect: { counts: { bills: 0 } }
