# Customer due diligence. Someone who moves often changes their job and tax residence in the same visit.
# That should be one review, and not three.
kind: agent
name: kyc:OpenReview
label: Open a KYC review
description: Gathers the changes of one visit, and opens one review unless a low-risk customer changed only one thing.
trigger: ["crm:AddressChange", "crm:ProfileChange"]
bundle: {by: CustomerID, until: "crm:VisitEnded", after: 24h} # If the visit's end never comes, a day ends it.
do:
  - label: Worth a review
    filter: len(bundle) > 1 or Customer.Risk != "low"
  - label: Open the review
    publish: kyc:ReviewOpened
    fields:
      CustomerID: CustomerID
      Time: Time
      Changes: len(bundle)
      Diligence: if(Customer.Risk == "high", "enhanced", "standard")
      Due: Time + if(Customer.Risk == "high", duration("7d"), duration("30d"))
---
kind: event
name: kyc:ReviewOpened
label: KYC review opened
description: A customer's file is to be reviewed, for all the changes of one visit.
time: Time
reference: CustomerID
fields:
  CustomerID: {type: string, label: Customer}
  Time: {type: time, label: Last change}
  Changes: int
  Diligence: {type: string, label: Due diligence, values: [standard, enhanced]}
  Due: time
view:
  Review: [CustomerID, Diligence, Due]
  Cause: [Changes, Time]
