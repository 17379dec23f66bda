kind: strategy
name: Alert
from: Payment
key: CustomerID
steps:
  - window: session
    gap: 1d
    aggregate: {Count: count(), Total: sum(Value)}
  - filter: Total > 300.005 # No total is on it, so floats agree.
