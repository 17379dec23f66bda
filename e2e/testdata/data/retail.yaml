# For 5 December 2011 of the UCI Online Retail data, as databricks/Spark-The-Definitive-Guide has it.
kind: event
name: Sale
time: InvoiceDate
fields:
  InvoiceNo: string
  InvoiceDate: time
  Quantity: int
  UnitPrice: decimal
  CustomerID: int?
---
kind: strategy
name: Totals
from: Sale
steps:
  - window: landmark
    aggregate:
      Rows: count()
      Anonymous: count() where CustomerID == null
      Sum: sum(Quantity * UnitPrice)
---
kind: strategy
name: Visits
from: Sale
key: CustomerID
steps:
  - window: session
    gap: 30m
    aggregate: {Rows: count()}
