# Transaction monitoring. The bank asks for proof of origin for cash of 10,000 euros or more.
kind: strategy
name: aml:Structuring
label: Structuring
description: Cash is paid in as several deposits that each stay under 10,000 euros.
from: core:CashDeposit
key: CustomerID
lateness: 5s # A deposit that comes after its day has closed is marked late, and can be searched for.
steps:
  - label: Under the threshold
    filter: Amount < 10000
  - label: Two ways to divide it
    split: # Both paths give Deposits and Total, so one alert serves them.
      JustUnder:
        - label: 8,000 or more
          filter: Amount >= 8000
        - label: Last 7 days
          window: sliding
          size: 7d
          aggregate:
            Deposits: count()
            Total: sum(Amount)
        - label: Three or more
          filter: Deposits >= 3
      SeveralBranches:
        - label: Calendar day
          window: tumbling
          size: 1d
          zone: Europe/Berlin
          aggregate:
            Deposits: count()
            Total: sum(Amount)
            Branches: distinct(Branch)
        - label: 10,000 over three branches
          filter: Total >= 10000 and Branches >= 3
emit:
  event: aml:StructuringAlert
  once: 7d
  fields:
    CustomerID: CustomerID
    Severity: '"medium"'
    Summary: string(Total) + " EUR in " + string(Deposits) + " cash deposits, each under 10,000"
    Method: Path
    Deposits: Deposits
    Total: Total
---
kind: strategy
name: aml:PassThrough
label: Pass-through account
description: Money arrives and nearly all of it leaves in the same burst, as with a money mule. On trial.
shadow: true # It records what it would emit, and opens no case.
from: core:Transfer
key: CustomerID
steps:
  - label: Personal accounts
    filter: Customer.Segment in ["retail", "premier"]
  - label: Burst of transfers
    window: session
    gap: 15m
    aggregate:
      Received: sum(Amount) where Direction == "in"
      Sent: sum(Amount) where Direction == "out"
      Transfers: count()
  - label: 90% went straight out
    filter: Received >= 3000 and Sent >= 0.9 * Received
