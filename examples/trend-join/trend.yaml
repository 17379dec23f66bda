# The alerts of examples/trend, from two paths and a join. Take this form when the paths should see
# different rows: a filter on one of them leaves the other's window whole.
#
#   eddy run examples/trend-join examples/trend/payments.csv --format table
#   eddy test examples/trend-join
kind: event
name: Payment
id: ID # A payment that is sent twice counts once.
time: Time
reference: CustomerID
fields:
  ID: string
  CustomerID: string
  Value: decimal
  Time: time
---
kind: strategy
name: TrendingUp
from: Payment
key: CustomerID # Each customer has windows of their own.
steps:
  - join: # Both paths get every payment.
      primary:
        - window: sliding
          size: 7d
          aggregate:
            Mean7: avg(Value)
      secondary:
        - window: sliding
          size: 31d
          aggregate:
            Mean31: avg(Value)
    match: [ID] # The primary's row meets the secondary's row for the same payment,
    take: {Mean31: Mean31} # and gains this field from it.
  - let:
      Trend: (Mean7 - Mean31) / Mean31
  - filter: Trend > 0.15 # Decimals are exact, so 15% itself never slips over.
emit:
  fields:
    CustomerID: CustomerID
    Payment: ID
    Value: Value
    Mean7: round(Mean7, 2)
    Mean31: round(Mean31, 2)
    RisePercent: round(100 * Trend)
