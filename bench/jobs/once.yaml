kind: strategy
name: Alert
from: Payment
key: CustomerID
steps:
  - filter: Value > 50
emit:
  once: 7d
  fields: {ID: ID, Value: Value}
