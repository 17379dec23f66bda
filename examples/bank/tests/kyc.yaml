kind: test
name: the changes of one visit make one review
steps:
  - send: crm:AddressChange
    data: {ID: a1, Time: 2026-03-02T10:00:00Z, CustomerID: C10001, Postcode: "1010", City: Vienna, Country: AT}
  - send: crm:ProfileChange
    data: {ID: p1, Time: 2026-03-02T10:05:00Z, CustomerID: C10001, Detail: tax residence, NewValue: AT}
    expect:
      kyc:ReviewOpened: []
  - send: crm:VisitEnded
    data: {ID: v1, Time: 2026-03-02T10:10:00Z, CustomerID: C10001}
    expect:
      kyc:ReviewOpened: [{CustomerID: C10001, Changes: 2, Diligence: standard, Due: 2026-04-01T10:05:00Z}]
---
kind: test
name: one change is reviewed only above low risk, after a day if the visit never ends
steps:
  - send: crm:ProfileChange
    data:
      - &change {ID: p1, Time: 2026-03-02T10:00:00Z, CustomerID: C10001, Detail: occupation, NewValue: art dealer}
      - {<<: *change, ID: p2, CustomerID: C10002}
  - advance: 24h
    expect:
      kyc:ReviewOpened: [{CustomerID: C10002, Changes: 1, Diligence: enhanced}]
