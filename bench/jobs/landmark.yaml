kind: strategy
name: Alert
from: Payment
key: CustomerID
steps:
  - window: landmark
    aggregate: {Count: count(), Total: sum(Value)}
  - filter: Value > 200
emit:
  fields: {ID: ID, Count: Count, Total: Total}
