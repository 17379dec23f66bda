# yaml-language-server: $schema=eddy.schema.json

# A strategy takes each event through its steps. What passes them all is emitted as a new event, of the strategy's name.
kind: strategy
name: HeavySpending
description: A customer has spent more than 1,000 within an hour.
from: Payment
key: CustomerID # Each customer has a window of their own.
steps:
  # A sliding window adds its aggregates to each payment.
  - window: sliding
    size: 1h
    aggregate:
      Payments: count()
      Total: sum(Amount)
  - filter: Total > 1000
emit:
  fields:
    CustomerID: CustomerID
    Payments: Payments
    Total: Total
