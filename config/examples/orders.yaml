# A graph: prices orders, adds each customer's name, and watches their spending. All of it commits together.
name: orders
partitions: 4

services:
  catalog:
    type: price_list
    cents: { tea: 350, cake: 420 }

streams:
  orders: { topic: orders, format: json, key: customer }
  customers: { topic: customers, format: json, key: id }
  bills: { topic: bills, format: json }
  alerts: { topic: spending-alerts, format: json }

computations:
  billing:
    nodes:
      price: { function: price_orders, input: orders }
      name:
        function: add_name
        input: priced # Not a topic, so the values stay in memory.
        lookups: { customers: { stream: customers } }
      watch:
        function: watch_spending
        input: bills
        dynamic: { limit: 10000 }
