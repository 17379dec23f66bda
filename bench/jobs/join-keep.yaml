kind: strategy
name: Alert
from: Payment
key: CustomerID
steps:
  - join:
      primary: [{filter: Value > 200}]
      secondary: [{filter: Value < 20}]
    keep: 3
    take: {Earlier: ID}
emit:
  fields: {ID: ID, Earlier: Earlier}
