# Keeps balances from the dom1:Eve1 of workbench-publisher, which says how to run the two. To watch:
#
#   eddy tail --url http://127.0.0.1:7071 --after 0
kind: connection
name: Hub
kafka:
  brokers: ${KAFKA}
---
kind: topic
name: eventTopic1
connection: Hub
topic: event-topic-1
format: workbench
---
kind: event
name: dom1:Eve1
reference: account
consume: eventTopic1
fields:
  account: string
  sequence: int
  amount: decimal
---
kind: table
name: dom1:Balances
key: account
fields:
  account: string
  balance: decimal
---
kind: event
name: dom1:Booked
reference: account
fields:
  account: string
  sequence: int
  balance: decimal
---
kind: agent
name: dom1:Book
trigger: dom1:Eve1
do:
  - lookup: dom1:Balances
    key: account
    as: before
  - let:
      balance: (before.balance ?? 0) + amount
  - upsert: dom1:Balances
  - publish: dom1:Booked
