kind: test
name: a card ordered after an unconfirmed move alerts, and so does a payout in the next two weeks
steps:
  - send: crm:AddressChange
    data: {ID: a1, Time: 2026-03-01T10:00:00Z, CustomerID: C10001, Postcode: "04109", City: Leipzig, Country: DE}
  - send: cards:CardOrdered
    data: {ID: o1, Time: 2026-03-03T10:00:00Z, CustomerID: C10001, Reason: lost, Express: true}
  - send: cards:CardOrdered # Another customer's order shows that time has passed.
    data: {ID: o2, Time: 2026-03-03T11:00:00Z, CustomerID: C10002, Reason: damaged}
    expect:
      fraud:AddressThenCardAlert: [{CustomerID: C10001, Severity: high, NewCity: Leipzig}]
  - send: core:Transfer
    data:
      - &payout {ID: t1, Time: 2026-03-05T10:00:00Z, CustomerID: C10001, Amount: 2000, Direction: out, IBAN: DE00000000000000000001}
      - {<<: *payout, ID: t2, Amount: 1999.99}
      - {<<: *payout, ID: t3, CustomerID: C10002}
      - {<<: *payout, ID: t4, Time: 2026-03-17T10:00:00Z}
    expect:
      fraud:WatchedPayoutAlert: [{CustomerID: C10001, Amount: 2000}]
---
kind: test
name: a card ordered after a confirmed move does not alert
steps:
  - send: crm:AddressChange
    data: {ID: a1, Time: 2026-03-01T10:00:00Z, CustomerID: C10001, Postcode: "04109", City: Leipzig, Country: DE}
  - send: crm:AddressConfirmed
    data: {ID: c1, Time: 2026-03-02T10:00:00Z, CustomerID: C10001}
  - send: cards:CardOrdered
    data: {ID: o1, Time: 2026-03-03T10:00:00Z, CustomerID: C10001, Reason: lost}
  - advance: 1m
    expect:
      fraud:AddressThenCardAlert: []
