name: full
kafka:
  bootstrap: a:9092,b:9092
  properties: { security.protocol: ssl }
  producer: { linger.ms: 5 }
  consumer: { check.crcs: true }
registry: { url: "https://registry/path" }
instance: pod-0.zone
memory: 256MiB
workers: 2
partitions: 4
guarantee: at_least_once
time: { idle_after: 1m, follow_clock: true }
companion: { command: [java, -jar, app.jar], start_timeout: 1m, timeout: 5s }
services:
  db: { type: postgres, port: 5432 }

streams:
  shows: &json
    topic: ads.shows
    format: json
    key: ad.id
    event_time: { field: at, unit: seconds }
    disorder: 5s
    on_lost_input: skip
  clicks: { <<: *json, topic: ads.clicks, event_time: timestamp }
  words: { key: . }

computations:
  split: { function: split, mode: source, input: shows }
  graph:
    key: id
    limits: { batch_size: 10 }
    reads: [shows, clicks]
    writes: [words]
    nodes:
      join:
        function: join
        inputs: { show: shows, click: clicks }
        outputs: { a: words, b: null, c: { depends_on: [show], merge: true } }
        timers: { t: wall_clock, u: { watch: [show] }, v: { watch: { click: 2s } } }
        state: { s: { ttl: 7d } }
        lookups: { l: { state: split.seen, replicated: true } }
        services: { store: db }
        visit_every: 1h 30m
