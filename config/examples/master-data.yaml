# Keeps each customer's master record. Operators rearrange the execution pipelines below while it runs.
name: master-data
partitions: 4
dead_letters: true

streams:
  changes: { topic: customer-changes, format: json, key: id }
  customers: { topic: master-customers, format: json }
  audit: { topic: customer-audit, format: json }

computations:
  master: { function: keep_customers, input: changes }

execution_pipelines:
  - name: customer # It has no subject, so it is the default of its type.
    type: upsert_customer
    segments:
      - { name: merge, type: merge_change, kind: start }
      - { name: trim, type: trim, kind: point }
      - { name: shorten, type: shorten_name, kind: point, params: { length: 40 } }
      - { name: email, type: lower_case_email, kind: point }
      - { name: named, type: require, kind: point, params: { fields: [name] } }
      - { name: reachable, type: check_email, kind: point }
      - { name: relations, type: each_relation, kind: connector, connectedPipeline: relation, collection: true }
      - { name: audit, type: audit, kind: point, optional: true }
      - { name: save, type: next_revision, kind: finish }

  - name: company
    type: upsert_customer
    subject: company # For this entity type, it wins over the default.
    segments:
      - { name: merge, type: merge_change, kind: start }
      - { name: trim, type: trim, kind: point }
      - { name: registered, type: require, kind: point, params: { fields: [name, tax_id] } }
      - { name: relations, type: each_relation, kind: connector, connectedPipeline: relation, collection: true }
      - { name: audit, type: audit, kind: point, optional: true }
      - { name: save, type: next_revision, kind: finish }

  - name: relation
    type: upsert_relation
    segments:
      - { name: take, type: take_input, kind: start }
      - { name: lower, type: lower_case_kind, kind: point }
      - { name: known, type: check_kind, kind: point, params: { kinds: [employer, owner, supplier] } }
      - { name: give, type: give_record, kind: finish }
