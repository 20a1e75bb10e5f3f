# Orders joined to their customers, from the change-capture topics that Debezium writes. It needs no Rust.
# The result is a table: a row is written again when either side changes, and deleted when either is.
name: customer-orders
partitions: 4
dead_letters: true
streams:
  order_changes:
    topic: shop.public.orders
    format: avro
    schema: ../../schemas/examples/debezium/orders.avsc # Only the fields that are used; the writer's may have more.
    key_format: avro
    key: after.id
  customer_changes:
    topic: shop.public.customers
    format: avro
    schema: ../../schemas/examples/debezium/customers.avsc
    key_format: avro
    key: after.id
  customer_orders:
    topic: customer-orders
    format: avro
    schema: ../../schemas/examples/debezium/customer-order.avsc
    key_format: avro
    key_schema: ../../schemas/examples/debezium/customer-order-key.avsc
    configs: { cleanup.policy: compact }
computations:
  customers:
    input: customer_changes
    steps:
      - map: after # It is null in a deletion, which so becomes a tombstone.
    output: customers
  orders:
    input: order_changes
    steps:
      - { name: rows, map: after }
      - join_tables: { with: customers, on: customer_id, as: customer }
      - map:
          fields:
            order: id
            customer: customer.name
            total: total
            over_limit: total > customer.credit_limit
            placed_at: placed_at
    output: customer_orders
