kind: table
name: Customer
key: CustomerID
fields: {CustomerID: string, Segment: string, Ceiling: decimal}
file: customers.csv
---
kind: strategy
name: Alert
from: Payment
steps:
  - {lookup: Customer, key: CustomerID, as: Customer}
  - filter: Value > Customer.Ceiling
emit:
  fields: {ID: ID, Segment: Customer.Segment}
