# The event of every job. It has no id, as the queries check for no duplicates; the server's benchmark adds one.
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
