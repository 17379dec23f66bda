kind: table
name: Customer
key: CustomerID
fields: {CustomerID: string, Segment: string, Ceiling: decimal}
file: customers.csv
---
kind: event
name: Alert
fields: {ID: string, Segment: string, Headroom: decimal}
---
kind: agent
name: Act
trigger: Payment
do:
  - {lookup: Customer, key: CustomerID, as: Customer}
  - let: {Headroom: Customer.Ceiling - Value}
  - filter: Headroom > 0
  - publish: Alert
    fields: {ID: ID, Segment: Customer.Segment, Headroom: Headroom}
