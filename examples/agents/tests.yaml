kind: test
name: the changes of one visit make one review
steps:
  - send: crm:AddressChange
    data: [{ID: a1, CustomerID: c1, Country: DE}, {ID: a2, CustomerID: c1, Country: DE}]
    calls: {"kyc:OpenReview": []}
  - send: crm:VisitEnded
    data: {CustomerID: c1}
    calls:
      kyc:OpenReview: [{Customer: c1, Changes: 2, MovedAbroad: false}]
    expect:
      kyc:ReviewOpened: [{CustomerID: c1, Changes: 2}]
---
kind: test
name: a visit that never ends is reviewed after a day, against the last review
steps:
  - send: crm:AddressChange
    data: {ID: a1, CustomerID: c1, Country: DE}
  - advance: 24h
    calls:
      kyc:OpenReview: [{Customer: c1, MovedAbroad: false}]
  - send: crm:AddressChange
    data: {ID: a2, CustomerID: c1, Country: FR}
  - restart: true
  - advance: 24h
    calls:
      kyc:OpenReview: [{Customer: c1, Changes: 1, MovedAbroad: true}]
