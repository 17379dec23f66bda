# For Birmingham City Council's card spending of October 2017, as fcortes10/purchases-clustering has it.
kind: event
name: Spend
time: Date
zone: Europe/London
csv: {encoding: windows-1252}
fields:
  Date: {type: time, column: TRANS DATE, format: "%d/%m/%y"}
  Billed: {type: decimal, column: BILLING GROSS AMT}
  CardNumber: string
  MerchantName: string
---
kind: strategy
name: Totals
from: Spend
steps:
  - window: landmark
    aggregate: {Rows: count(), Cards: distinct(CardNumber), Sum: sum(Billed)}
---
kind: strategy
name: Weekly
from: Spend
key: CardNumber
steps:
  - window: tumbling
    size: 1w
    zone: Europe/London
    aggregate: {Sum: sum(Billed)}
