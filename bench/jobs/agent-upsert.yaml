kind: table
name: Customer
key: CustomerID
fields: {CustomerID: string, Value: decimal}
---
kind: agent
name: Act
trigger: Payment
do:
  - upsert: Customer
