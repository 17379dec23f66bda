# What the detections emit. Each alert has the fields of the payload Alert, and evidence of its own.
kind: event
name: fraud:SpendingTrendAlert
label: Spending trend alert
description: A customer's card payments have become much dearer.
payload: fraud:SpendingTrendEvidence
reference: CustomerID
---
kind: payload
name: fraud:SpendingTrendEvidence
extends: Alert
label: Spending trend evidence
fields:
  WeekMean: {type: decimal, label: Average over 7 days}
  MonthMean: {type: decimal, label: Average over 31 days}
view:
  Evidence: [WeekMean, MonthMean]
---
kind: event
name: fraud:CardTestingAlert
label: Card testing alert
description: Someone is trying out a card's number.
payload: fraud:CardTestingEvidence
reference: CustomerID
---
kind: payload
name: fraud:CardTestingEvidence
extends: Alert
label: Card testing evidence
fields:
  CardID: {type: string, label: Card}
  Attempts: int
  Merchants: int
  Declined: int
view:
  Evidence: [CardID, Attempts, Merchants, Declined]
---
kind: event
name: fraud:ImpossibleTravelAlert
label: Impossible travel alert
description: A card was in two places at once.
payload: fraud:ImpossibleTravelEvidence
reference: CustomerID
---
kind: payload
name: fraud:ImpossibleTravelEvidence
extends: Alert
label: Impossible travel evidence
fields:
  CardID: {type: string, label: Card}
  FromCity: {type: string, label: From}
  ToCity: {type: string, label: To}
  Km: {type: int, label: Distance in km}
  Apart: {type: duration, label: Time between}
view:
  Evidence: [CardID, FromCity, ToCity, Km, Apart]
---
kind: event
name: fraud:AddressThenCardAlert
label: Address, then card alert
description: A card is on its way to an unconfirmed address.
payload: fraud:AddressThenCardEvidence
reference: CustomerID
---
kind: payload
name: fraud:AddressThenCardEvidence
extends: Alert
label: Address, then card evidence
fields:
  NewCity: {type: string, label: New city}
  MovedAt: {type: time, label: Address changed}
  Reason: {type: string, label: Reason for the order}
view:
  Evidence: [NewCity, MovedAt, Reason]
---
kind: event
name: fraud:WatchedPayoutAlert
label: Watched payout alert
description: Money left an account that is being watched.
payload: fraud:WatchedPayoutEvidence
reference: CustomerID
---
kind: payload
name: fraud:WatchedPayoutEvidence
extends: Alert
label: Watched payout evidence
fields:
  Amount: decimal
  IBAN: {type: string, label: Payee's IBAN, sensitive: true}
  WatchedFor: {type: string, label: Watched for}
view:
  Evidence: [Amount, IBAN, WatchedFor]
---
kind: event
name: aml:StructuringAlert
label: Structuring alert
description: Cash was divided to stay under the threshold.
payload: aml:StructuringEvidence
reference: CustomerID
---
kind: payload
name: aml:StructuringEvidence
extends: Alert
label: Structuring evidence
fields:
  Method: {type: string, values: [JustUnder, SeveralBranches]}
  Deposits: int
  Total: decimal
view:
  Evidence: [Method, Deposits, Total]
