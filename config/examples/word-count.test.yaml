cases:
  - name: each occurrence gives its word's count so far
    steps:
      - send: { lines: [to be or not to be] }
      - expect:
          outputs:
            counts:
              - { key: to, value: 1 }
              - { key: be, value: 1 }
              - { key: or, value: 1 }
              - { key: not, value: 1 }
              - { key: to, value: 2 }
              - { key: be, value: 2 }

  - name: a word meets its count from any partition, and after a restart
    partitions: 4
    threads: 2
    steps:
      - send: { lines: [{ value: tea cake, partition: 0 }] }
      - restart
      - send: { lines: [{ value: tea, partition: 3 }] }
      - expect:
          order: by_key
          outputs:
            counts:
              - { key: tea, value: 1, parents: [lines#0] }
              - { key: tea, value: 2, parents: [lines#1] }
              - { key: cake, value: 1 }
          state:
            count.total: { tea: 2, cake: 1 }

  - name: short words are dropped, and case and punctuation are kept
    only: [split]
    params: { split: { min_length: 3 } }
    steps:
      - send: { lines: ["To be,\tor Not"] }
      - expect: { outputs: { words: ["be,", Not] } }

  - name: the least length is a number
    params: { split: { min_length: long } }
    invalid: min_length
