# For customers 0 to 74 of the simulated data in the Fraud Detection Handbook (Le Borgne, Siblini, Lebichot and Bontempi).
kind: event
name: Transaction
id: TransactionID
time: Time
fields:
  TransactionID: string
  CustomerID: string
  Time: {type: time, column: TX_DATETIME}
  Amount: {type: decimal, column: TX_AMOUNT}
---
kind: strategy
name: Features
from: Transaction
key: CustomerID
steps:
  - window: sliding
    size: 1d
    aggregate: {Count1: count(), Mean1: avg(Amount)}
  - window: sliding
    size: 7d
    aggregate: {Count7: count(), Mean7: avg(Amount)}
  - window: sliding
    size: 30d
    aggregate: {Count30: count(), Mean30: avg(Amount)}
