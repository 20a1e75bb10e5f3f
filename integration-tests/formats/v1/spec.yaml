
name: archive
partitions: 2
dead_letters: true
time: { idle_after: 1h }
streams:
  in: { topic: test-1c3453294d18-in, format: json, event_time: at }
  orders: { key: to }
  public: { topic: test-1c3453294d18-public, format: json }
  out: { topic: test-1c3453294d18-out, format: text, id_header: id }
computations:
  admit: { function: admit, input: in, dynamic: { lenient: false } }
  archive:
    function: archive
    input: orders
    dynamic: { closed: false, label: deployed }
    state:
      newest: { ttl: 1m, clock: event_time }
      public: { stream: public, ttl: 1m, clock: event_time }
