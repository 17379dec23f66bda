# Alerts when a customer's average payment over 7 days is more than 15% above their average over 31.
#
#   eddy run examples/trend examples/trend/payments.csv --format table
#   eddy test examples/trend
#
# In payments.csv, C-1001 spends evenly, C-1002 climbs from early March, and C-1003 makes one
# large payment, which the file has twice.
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
  # A sliding window passes each row on with its aggregates added, so windows can follow each other.
  - window: sliding
    size: 7d
    aggregate:
      Mean7: avg(Value)
  - window: sliding
    size: 31d
    aggregate:
      Mean31: avg(Value)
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
