kind: connection
name: Ledger
postgres: {url: "${EFFECT_URL}"}
---
kind: agent
name: Act
trigger: Payment
do:
  - sql: Ledger
    query: insert into booking values ($1, $2) on conflict do nothing
    params: [ID, Value]
