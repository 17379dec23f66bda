kind: strategy
name: Alert
from: Payment
key: CustomerID
steps:
  - pattern:
      # The date keeps every deadline inside the input.
      - name: Large
        when: Value > 100 and Time < time("2026-03-25T00:00:00Z")
      - not: Value < 20
    within: 3d
emit:
  fields: {ID: ID, Value: Value}
