# A customer's changes are gathered into one review, which goes to the case system.
#
#   export CASES_URL=http://127.0.0.1:9000 CASES_SECRET="whsec_$(openssl rand -base64 32)"
#   eddy serve examples/agents
kind: event
name: crm:AddressChange
id: ID
reference: CustomerID
fields:
  ID: string
  CustomerID: string
  Country: string
---
kind: event
name: crm:VisitEnded
description: The customer has left the branch or the app, and will change no more for now.
classification: bundle
reference: CustomerID
fields:
  CustomerID: string
---
kind: event
name: kyc:ReviewOpened
reference: CustomerID
fields:
  CustomerID: string
  Changes: int
  MovedAbroad: bool
---
kind: table
name: kyc:Reviewed
description: Where each customer lived at their last review.
key: CustomerID
fields:
  CustomerID: string
  Country: string
---
kind: connection
name: Cases
http:
  url: ${CASES_URL}
  secret: ${CASES_SECRET}
---
kind: agent
name: kyc:OpenReview
trigger: crm:AddressChange
bundle: {by: CustomerID, until: "crm:VisitEnded", after: 24h}
do:
  - lookup: kyc:Reviewed
    key: CustomerID
    as: Before
  - let:
      MovedAbroad: Before.Country != null and Before.Country != Country
  - webhook: Cases
    path: /reviews
    body: {Customer: CustomerID, Changes: len(bundle), MovedAbroad: MovedAbroad}
  - upsert: kyc:Reviewed
    fields: {CustomerID: CustomerID, Country: Country}
  - publish: kyc:ReviewOpened
    fields: {CustomerID: CustomerID, Changes: len(bundle), MovedAbroad: MovedAbroad}
retry: [5s, 5m, 30m, 2h]
