# yaml-language-server: $schema=eddy.schema.json

# An event is something that happens, and the data that comes with it.
kind: event
name: Payment
id: ID # A payment that is sent twice counts once.
time: Time # Windows go by this, not by when it arrives.
reference: CustomerID # Whom it is about: the server finds events by it.
fields:
  ID: string
  CustomerID: string
  Amount: decimal # Exact, as money must be.
  Time: time
  Country: string? # The ? makes it optional.
