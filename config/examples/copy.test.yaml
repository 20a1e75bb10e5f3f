cases:
  - name: each record arrives as it was written
    steps:
      - send:
          originals: &records
            - { key: a, value: plain text, time: 2024-01-31T09:30:00Z, headers: { trace: 7f } }
            - { key: [0, 255], bytes: [1, 2, 254] }
            - { key: null, value: "" }
            - { key: a, value: null }
      - expect: { outputs: { copies: *records } }
