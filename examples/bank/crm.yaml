# What the app, the branches and the call centre send when a customer's details change.
kind: payload
name: crm:Address
extends: CustomerEvent
label: Address
description: Where a customer says that they now live.
fields:
  Postcode: string # Text, so 04109 keeps its zero.
  City: string
  Country: {type: string, pattern: '^[A-Z]{2}$'}
validate:
  - {check: 'Country != "DE" or Postcode matches "^\d{5}$"', message: A German postcode has five digits}
view:
  New address: [Postcode, City, Country]
---
kind: event
name: crm:AddressChange
label: Address change
description: A customer gave a new postal address.
type: CUSTOMER
subtype: ADDRESS
payload: crm:Address
id: ID
time: Time
reference: CustomerID
---
kind: event
name: crm:AddressConfirmed
label: Address confirmed
description: The customer proved the move with a registration certificate.
type: CUSTOMER
subtype: ADDRESS_CONFIRMED
payload: CustomerEvent
id: ID
time: Time
reference: CustomerID
---
kind: payload
name: crm:Detail
extends: CustomerEvent
label: Profile detail
description: One answer of the due diligence questionnaire.
fields:
  Detail: {type: string, values: [occupation, income, tax residence]}
  NewValue: {type: string, label: New value}
view:
  Change: [Detail, NewValue]
---
kind: event
name: crm:ProfileChange
label: Profile change
description: A customer's occupation, income or tax residence changed.
type: CUSTOMER
subtype: PROFILE
payload: crm:Detail
id: ID
time: Time
reference: CustomerID
---
kind: event
name: crm:VisitEnded
label: Visit ended
description: The customer has left the branch or the app, and will change no more for now.
type: CUSTOMER
subtype: VISIT_ENDED
classification: bundle # It ends the bundle of kyc:OpenReview.
payload: CustomerEvent
id: ID
time: Time
reference: CustomerID
