kind: strategy
name: TrendingUp
from: Payment
key: CustomerID
steps:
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
  - filter: Trend > 0.15
