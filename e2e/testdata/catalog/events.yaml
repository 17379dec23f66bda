kind: connection
name: Hooks
http:
  url: ${HOOK_URL}
  secret: ${HOOK_SECRET}
---
{kind: table, name: Limits, key: Who, fields: {Who: string, Most: decimal}, rows: [{Who: c01, Most: 10}]}
---
kind: event
name: pay:Überweisung
type: PAY
subtype: SEPA
description: Money moves.
id: ID
reference: Who
fields:
  ID: {type: string, pattern: "^p[0-9]+$"}
  Who: {type: string, min: 2, max: 5, label: Customer}
  Amount: {type: decimal, min: 0.01, max: 9999999999999999.99}
  Count: int?
  Score: float?
  Kind: {type: string, values: [card, cash], default: card}
  Code: {type: string, optional: true, pattern: "(?i)^de", sensitive: true}
  Day: {type: time, optional: true, format: "%d/%m/%Y"}
  Held: {type: duration, optional: true, min: 1ms}
  Tags: {type: list, items: string, max: 2, optional: true}
  Payee: {type: object, optional: true, fields: {Name: string, Known: bool?}}
validate:
  - {check: Amount != 13, message: Unlucky}
enrich:
  - {lookup: Limits, key: Who, as: Limit}
---
kind: strategy
name: Sums
from: pay:Überweisung
key: Who
steps:
  - window: sliding
    size: 2
    aggregate: {Total: sum(Amount), Best: max(Score)}
---
kind: agent
name: Each
trigger: pay:Überweisung
do:
  - {webhook: Hooks, path: /Each-1}
  - {webhook: Hooks, path: /Each-2, format: cloudevents}
  - {webhook: Hooks, path: /Each-3, body: {Twice: Amount * 2, Count: Count}}
  - {webhook: Hooks, path: "/Each-4?key=hush", body: {Tags: Tags}, format: cloudevents}
---
kind: agent
name: Both
trigger: Sums
bundle: {by: Who, max: 2}
do:
  - {webhook: Hooks, path: /Both-1}
  - {webhook: Hooks, path: /Both-2, format: cloudevents}
