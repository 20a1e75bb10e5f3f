cases:
  - name: a customer is cleaned, checked and audited, and a later change is laid over it
    steps:
      - send:
          changes:
            - value: { id: c1, name: " Tea room ", email: Desk@Tea.example, relations: [{ kind: Supplier, to: c2 }] }
            - value: { id: c1, name: Tea house }
      - expect:
          outputs:
            customers:
              - contains: { name: Tea room, email: desk@tea.example, relations: [{ kind: supplier, to: c2 }], revision: 1 }
              - contains: { name: Tea house, email: desk@tea.example, revision: 2 }
            audit:
              - contains: { segment: customer.audit, value: { changed: [email, name, relations] } }
              - contains: { value: { changed: [] } }

  - name: a company gets the instance that is bound to it
    steps:
      - send:
          changes:
            - value: { id: c2, entity_type: company, name: Leaf Ltd }
            - value: { id: c2, entity_type: company, name: Leaf Ltd, tax_id: GB1 }
      - expect:
          dead_letters: [cause: "segment `company.registered`: `tax_id` is required"]
          outputs:
            audit: [contains: { segment: company.audit }]

  - name: one bad relation leaves the whole customer as it was
    steps:
      - send:
          changes:
            - value: { id: c1, name: Tea room }
            - value: { id: c1, name: Other, relations: [{ kind: owner, to: c2 }, { kind: rival, to: c3 }] }
            - value: { id: c1, email: desk@tea.example }
      - expect:
          dead_letters: [cause: 'segment `relation.known`: "rival" is not a kind of relation']
          counts: { audit: 2 }
          outputs:
            customers: [contains: { revision: 1 }, contains: { name: Tea room, relations: [], revision: 2 }]

  - name: a tombstone deletes the customer
    steps:
      - send: { changes: [value: { id: c1, name: Tea room }, { key: c1, value: null }] }
      - expect:
          outputs:
            customers: [contains: { revision: 1 }, { key: c1, value: null }]
          state: { master.stored: {} }

  - name: an operator checks relations before they are cleaned
    steps:
      - instances:
          name: relation
          type: upsert_relation
          segments:
            - { name: take, type: take_input, kind: start }
            - { name: known, type: check_kind, kind: point, params: { kinds: [owner] } }
            - { name: lower, type: lower_case_kind, kind: point }
            - { name: give, type: give_record, kind: finish }
      - send: { changes: [value: { id: c1, name: Tea room, relations: [{ kind: Owner, to: c2 }] }] }
      - expect:
          dead_letters: [cause: '"Owner" is not a kind of relation']

  - name: a wrong instance is refused, and the running one stays
    steps:
      - instances:
          name: relation
          type: upsert_relation
          segments:
            - { name: take, type: take_input, kind: start }
            - { name: email, type: check_email, kind: point }
            - { name: give, type: give_record, kind: finish }
      - fails: "segment `relation.email`: `check_email` does not support pipelines of type `upsert_relation`"
      - send: { changes: [value: { id: c1, name: Tea room, relations: [{ kind: Owner, to: c2 }] }] }
      - expect:
          outputs:
            customers: [contains: { relations: [{ kind: owner, to: c2 }] }]
