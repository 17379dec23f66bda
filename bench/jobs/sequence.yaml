kind: strategy
name: Alert
from: Payment
key: CustomerID
steps:
  - pattern:
      - {name: Probe, when: Value < 20}
      - not: Value < 20
      - {name: Strike, when: Value > 100}
    within: 3d
emit:
  fields: {ID: ID, Probe: Probe.ID}
