# A retail bank in Germany, with its fraud, money-laundering and customer due diligence controls.
#
#   eddy demo                 # Runs it with generated traffic.
#   eddy test examples/bank
#   eddy serve examples/bank  # Runs it empty.
#
# This file has what every team shares. Events are in cards.yaml, core.yaml and crm.yaml, detections in
# fraud.yaml, aml.yaml and kyc.yaml, and what follows an alert in cases.yaml. All amounts are in euros.
kind: namespace
name: cards
label: Cards
description: The card processor's authorisations and orders.
---
kind: namespace
name: core
label: Core banking
description: Cash and transfers, as the ledger books them.
---
kind: namespace
name: crm
label: Customers
description: Who the customers are, and what they change about themselves.
---
kind: namespace
name: fraud
label: Fraud
description: Stolen cards and accounts that have been taken over.
---
kind: namespace
name: aml
label: Anti-money laundering
shortLabel: AML
description: Transaction monitoring.
---
kind: namespace
name: kyc
label: Know your customer
shortLabel: KYC
description: Reviews of customers whose circumstances have changed.
workers: 2 # Reviews can wait, and hold up no other namespace's agents.
---
kind: namespace
name: cases
label: Case management
description: The work that alerts make for investigators.
---
kind: table
name: crm:Customers
label: Customers
description: An extract of the customer master. Every event is enriched from it.
key: CustomerID
file: customers.csv
fields:
  CustomerID: {type: string, label: Customer}
  Segment: {type: string, values: [retail, premier, business, charity]}
  Risk: {type: string, label: Risk rating, values: [low, medium, high]}
  City: {type: string, label: Home city}
---
kind: payload
name: CustomerEvent
label: Customer event
description: What every system says about anything that a customer does.
fields:
  ID: {type: string, label: Sender's id}
  Time: time
  CustomerID: {type: string, label: Customer, pattern: '^C\d{5}$'}
enrich:
  # An event of an unknown customer gets the status `error`. Add the row, and send the event again.
  - {lookup: "crm:Customers", key: CustomerID, as: Customer, required: true}
view:
  Event: [ID, Time, CustomerID]
---
kind: payload
name: Transaction
extends: CustomerEvent
label: Transaction
description: A customer event that moves money.
fields:
  Amount: decimal
  Currency: {type: string, values: [EUR], default: EUR}
validate:
  - {check: Amount > 0, message: "The amount must be above zero: send it without a sign"}
  - {check: "Amount == round(Amount, 2)", message: The amount has a fraction of a cent}
view:
  Money: [Amount, Currency]
---
kind: payload
name: Alert
label: Alert
description: What every detection says, so that one agent can open a case for any of them.
fields:
  CustomerID: {type: string, label: Customer}
  Severity: {type: string, values: [low, medium, high]}
  Summary: string
view:
  Alert: [Summary, Severity, CustomerID]
