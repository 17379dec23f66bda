# Any change in the order of the input, ties included, shows in the output.
kind: event
name: Transfer
time: Time
fields:
  ID: int
  Account: int
  Amount: int
  Time: {type: time, format: unix}
  Memo: string
---
kind: strategy
name: Balance
from: Transfer
key: Account
steps:
  - window: landmark
    aggregate:
      Balance: sum(Amount)
emit:
  fields: {ID: ID, Balance: Balance, Memo: Memo}
---
kind: strategy
name: Hourly
from: Transfer
key: Account
steps:
  - window: tumbling
    size: 1h
    aggregate:
      IDs: list(ID)
