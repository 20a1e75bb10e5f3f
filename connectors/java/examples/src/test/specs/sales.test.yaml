cases:
  - name: a record is written with a derived schema, and Protobuf state outlives a restart
    steps:
      - send: { lines: [{ value: "tea,1.50", headers: { from: till } }] }
      - restart
      - send: { lines: ["tea,2"] }
      - visit
      - expect:
          outputs:
            sales:
              - key: tea
                headers: { from: till, headers: "1" }
                value:
                  product: tea
                  price: "1.50"
                  at: 5000
                  day: "1970-01-01"
                  notes: ["Origin[topic=lines, partition=0, offset=0]", 32 digits]
              - contains: { price: "2" }
            counts: [1, 2, -2]
          metrics: { count.seen: 2 }

  - name: an exception makes a dead letter with its stack trace
    steps:
      - send: { lines: ["tea,1", "tea,much", "tea,3"] }
      - expect:
          outputs: { counts: [1, 2] }
          dead_letters: [{ value: "tea,much", cause: "at io.potok.endtoend.Plain$Parse.process(" }]

  - name: a batch function asks for joined state, and its bad record is found
    steps:
      - seed: { rates: { eur: 2, usd: 3 } }
      - send: { currencies: [eur, xxx, usd] }
      - expect:
          outputs: { converted: [2, 3] }
          dead_letters: [{ value: xxx, cause: NullPointerException }]

  - name: an unknown parameter is refused
    params: { parse: { seperator: ";" } }
    invalid: "field `seperator`: there is no such field"
