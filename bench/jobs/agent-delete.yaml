kind: table
name: Customer
key: CustomerID
fields: {CustomerID: string, Segment: string, Ceiling: decimal}
file: customers.csv
---
kind: agent
name: Act
trigger: Payment
do:
  - filter: Value > 300
  - {delete: Customer, key: CustomerID}
