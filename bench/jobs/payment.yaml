# The event of every job. It has an id only on a server, as the peers check for no duplicates.
kind: event
name: Payment
time: Time
reference: CustomerID
fields:
  ID: string
  CustomerID: string
  Value: decimal
  Time: time
  Country: string?
  Merchant: string?
