kind: event
name: Alert
fields: {ID: string, Value: decimal}
---
kind: agent
name: Act
trigger: Payment
do:
  - handler: Publish
