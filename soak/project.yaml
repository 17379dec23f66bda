# Every kind of state, and all of it with a reason to end: customers come and go, and every event has a retention.
kind: event
name: Payment
id: ID
time: Time
reference: Customer
remember: 2m
retention: 1m
fields: {ID: string, Customer: string, Shop: int, Amount: decimal, Time: time}
---
kind: event
name: Transfer
description: What the overload sends. It is kept until the soak has looked for it.
id: ID
reference: Customer
retention: 1d
fields: {ID: string, Customer: string, Amount: decimal}
---
{kind: event, name: Alert, retention: 1m, fields: {Customer: string, Amount: decimal}}
---
{kind: event, name: Finding, retention: 1m, fields: {Customer: string}}
---
{kind: event, name: Visit, retention: 1m, fields: {Customer: string, Payments: int}}
---
{kind: event, name: Takings, retention: 1m, fields: {Shop: int, Total: decimal}}
---
{kind: table, name: LastTakings, key: Shop, fields: {Shop: int, Total: decimal}}
---
kind: strategy
name: Spending
from: [Payment, Transfer]
key: Customer
lateness: 10s
steps:
  - window: sliding
    size: 30s
    aggregate: {Mean: avg(Amount), Middle: median(Amount), Most: max(Amount), Amounts: distinct(Amount)}
  - filter: event.name == "Payment" and Amount > 995 and Amount > Mean
emit: {event: Alert, fields: {Customer: Customer, Amount: Amount}, once: 20s}
---
kind: strategy
name: Shops
from: Payment
key: Shop
steps:
  - window: tumbling
    size: 10s
    aggregate: {Total: sum(Amount)}
emit: {event: Takings, fields: {Shop: Shop, Total: Total}}
---
kind: strategy
name: Visits
from: Payment
key: Customer
steps:
  - window: session
    gap: 5s
    aggregate: {Payments: count()}
emit: {event: Visit, fields: {Customer: Customer, Payments: Payments}}
---
kind: strategy
name: SmallThenLarge
from: Payment
key: Customer
steps:
  - pattern:
      - {name: Small, when: Amount < 20}
      - {name: Large, when: Amount > 950}
    within: 20s
emit: {event: Finding, fields: {Customer: Customer}}
---
kind: strategy
name: SameShop
from: Payment
key: Customer
forget: 30s
steps:
  - join:
      primary: [filter: Amount > 900]
      secondary: [filter: Amount < 100]
    match: [Shop]
    take: {Earlier: Amount}
  - {lookup: LastTakings, key: Shop, as: Last}
emit: {event: Finding, fields: {Customer: Customer}}
---
kind: connection
name: Cases
http: {url: "${RECEIVER}"}
---
kind: agent
name: Notify
trigger: Alert
do: [webhook: Cases]
retry: [1s, 2s]
---
kind: agent
name: Record
trigger: Takings
do:
  - upsert: LastTakings
    fields: {Shop: Shop, Total: Total}
---
kind: agent
name: Review
trigger: Finding
bundle: {by: Customer, after: 1s}
do:
  - {webhook: Cases, path: /reviews, body: {Findings: len(bundle)}}
retry: [1s, 2s]
