kind: strategy
name: Daily
from: Payment
key: CustomerID
steps:
  - window: tumbling
    size: 1d
    aggregate:
      Count: count()
      Total: sum(Value)
      Largest: max(Value)
