# Makes orders for the example `orders`, with no Rust. Change `rate` while it runs with `params set`.
name: load
partitions: 4

streams:
  orders: { topic: orders, format: json, key: customer }

computations:
  orders:
    function: generate
    params:
      seed: 1
      random:
        customer: { int: [1, 500] }
        product: { one_of: [tea, cake] }
        quantity: { int: [1, 5] }
      template: { id: n, customer: "'c' + string(customer)", product: product, quantity: quantity }
    dynamic: { rate: 100 }
    output: orders
