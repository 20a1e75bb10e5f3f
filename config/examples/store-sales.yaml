# Each store's paid sales in every minute, with the store's name and city. It needs no Rust.
name: store-sales
partitions: 4
dead_letters: true
streams:
  sales: { topic: sales, format: json, key: id, event_time: at, disorder: 10s }
  stores: { topic: stores, format: json, key: id }
  minutes: { topic: store-minutes, format: json }
  late_sales: { topic: late-sales, format: json }
computations:
  totals:
    input: sales
    steps:
      - filter: status == 'paid'
      - deduplicate: 1h # A till may send a sale twice.
      - key_by: store
      - aggregate:
          window: { tumbling: 1m }
          fields:
            minute: string(windowStart())
            sales: count()
            revenue: sum(quantity * price)
            dearest: max(price)
          late: late_sales
      - lookup: { in: stores, as: store, replicated: true }
      - map:
          set:
            store: store.name.orValue(key())
            city: store.?city
    output: minutes
