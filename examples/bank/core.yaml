# What the ledger and the branches send.
kind: payload
name: core:Cash
extends: Transaction
label: Cash
description: Notes and coins, counted at a branch.
fields:
  Branch: string
view:
  Place: [Branch]
---
kind: event
name: core:CashDeposit
label: Cash deposit
description: Cash was paid in at a branch.
type: CASH
subtype: DEPOSIT
payload: core:Cash
id: ID
time: Time
reference: CustomerID
---
kind: payload
name: core:CreditTransfer
extends: Transaction
label: Credit transfer
description: Money to or from an account at another bank.
fields:
  Direction: {type: string, values: [in, out]}
  IBAN: {type: string, label: Other party's IBAN, pattern: '^[A-Z]{2}\d{2}[A-Z0-9]{11,30}$', sensitive: true}
  Purpose: {type: string, optional: true, max: 140}
view:
  Transfer: [Direction, IBAN, Purpose]
---
kind: event
name: core:Transfer
label: Transfer
description: A transfer was booked.
type: SEPA
subtype: CREDIT
payload: core:CreditTransfer
id: ID
time: Time
reference: CustomerID
