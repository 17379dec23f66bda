kind: event
name: Alert
fields: {ID: string, Count: int}
---
kind: agent
name: Act
trigger: Payment
bundle: {by: Everyone, max: 10}
do:
  - publish: Alert
    fields: {ID: ID, Count: len(bundle)}
