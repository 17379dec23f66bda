kind: strategy
name: TrendingUp
from: Payment
key: CustomerID
steps:
  - join:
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
    match: [ID]
    take: {Mean31: Mean31}
  - let:
      Trend: (Mean7 - Mean31) / Mean31
  - filter: Trend > 0.15
