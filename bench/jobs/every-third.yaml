kind: strategy
name: EveryThird
from: Payment
key: CustomerID
steps:
  - window: tumbling
    size: 3
    aggregate:
      Count: count()
      Total: sum(Value)
