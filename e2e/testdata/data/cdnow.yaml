# For the CDNOW purchases (Fader and Hardie), as CamDavidsonPilon/lifetimes has them: padded with spaces, sorted by customer.
kind: event
name: Purchase
time: Date
csv: {delimiter: whitespace}
fields:
  CustomerID: string
  Date: time
  NumberOfCDs: int
  DollarValue: decimal
---
kind: strategy
name: Totals
from: Purchase
steps:
  - window: landmark
    aggregate: {Rows: count(), Customers: distinct(CustomerID), Sum: sum(DollarValue)}
---
kind: strategy
name: Monthly
from: Purchase
key: CustomerID
steps:
  - window: tumbling
    size: 1mo
    aggregate: {Sum: sum(DollarValue)}
---
# Rows that equal an earlier one are real purchases, and no duplicates.
kind: strategy
name: Repeat
from: Purchase
key: CustomerID
steps:
  - window: landmark
    by: [Date, NumberOfCDs, DollarValue]
    aggregate: {Rows: count()}
  - filter: Rows > 1
