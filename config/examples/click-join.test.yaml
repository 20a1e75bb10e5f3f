cases:
  - name: a click counts only inside the window, and may come before its show
    steps:
      - send:
          shows:
            - value: { id: s1, ad: 7, at: 5000 }
            - value: { id: s2, ad: 8, at: 6000 }
          clicks:
            - value: { id: s1, at: 3000 }
            - value: { id: s2, at: 36000 }
      - expect:
          outputs: { attributions: [] }
          timers:
            join.deadline: { s1: 35s, s2: 36s }
      - watermark: 36s
      - expect:
          outputs:
            attributions:
              - { value: { id: s1, ad: 7, clicked: true }, time: 35s, parents: [timer join.deadline] }
              - { value: { id: s2, ad: 8, clicked: false }, time: 36s }
          state: { join.show: {}, join.first_click: {} }

  - name: a click that never finds its show is forgotten
    steps:
      - send: { clicks: [value: { id: s1, at: 2024-01-31T09:30:00Z }] }
      - expect: { timers: { join.deadline: { s1: 2024-01-31T09:30:30Z } } }
      - finish
      - expect: { counts: { attributions: 0 }, state: { join.first_click: {} } }

  - name: an operator shortens the window
    steps:
      - dynamic: { join: { wait: 10s } }
      - send: { shows: [value: { id: s1, ad: 7, at: 5000 }] }
      - watermark: 15s
      - expect: { outputs: { attributions: [contains: { clicked: false }] } }
