kind: event
name: Payment
id: ID
reference: Card
fields:
  ID: string
  Card: string
  Amount: {type: decimal, min: 0}
---
kind: strategy
name: Overspent
from: Payment
key: Card
steps:
  - window: sliding
    size: 1h
    aggregate: {Total: sum(Amount)}
  - filter: Total > 1000
emit:
  fields: {Card: Card, Total: Total}
  once: 1h
---
kind: event
name: CardBlocked
fields:
  Card: string
---
kind: agent
name: Block
trigger: Overspent
mode: inline
do:
  - handler: BlockCard
---
kind: test
name: a card that spends over 1,000 in an hour is blocked once
steps:
  - send: Payment
    data: [{ID: p1, Card: c1, Amount: 600.10}, {ID: p2, Card: c1, Amount: 600.20}, {ID: p3, Card: c1, Amount: 5}]
    calls:
      Block: [{Card: c1, Total: 1200.30}]
