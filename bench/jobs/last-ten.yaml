kind: strategy
name: Alert
from: Payment
key: CustomerID
steps:
  - window: sliding
    size: 10
    aggregate: {Total: sum(Value)}
  - filter: Value > 200
emit:
  fields: {ID: ID, Total: Total}
