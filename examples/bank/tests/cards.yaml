# Each test writes one payment in full, and the others as what differs from it.
kind: test
name: a week of dear payments is a trend
steps:
  - send: cards:Payment
    data:
      - &payment {ID: p1, Time: 2026-03-01T10:00:00Z, CustomerID: C10001, Amount: 20, CardID: K1, CardNumber: "4000000000000002", Entry: online, Merchant: Bookshop}
      - {<<: *payment, ID: p2, Time: 2026-03-05T10:00:00Z}
      - {<<: *payment, ID: p3, Time: 2026-03-09T10:00:00Z}
      - {<<: *payment, ID: p4, Time: 2026-03-20T10:00:00Z, Amount: 200}
      - {<<: *payment, ID: p5, Time: 2026-03-21T10:00:00Z, Amount: 200}
      - {<<: *payment, ID: p6, Time: 2026-03-22T10:00:00Z, Amount: 200}
      - {<<: *payment, ID: p7, Time: 2026-03-23T10:00:00Z, Amount: 2000, Approved: false}
    expect:
      fraud:SpendingTrendAlert: [{CustomerID: C10001, WeekMean: 200, MonthMean: 110, Summary: The average card payment is up 82% this week}]
      cases:CaseOpened: [] # Its severity is low.
---
kind: test
name: a rise of exactly 75% is no trend
steps:
  - send: cards:Payment
    data:
      - &payment {ID: p1, Time: 2026-03-01T10:00:00Z, CustomerID: C10001, Amount: 20, CardID: K1, CardNumber: "4000000000000002", Entry: online, Merchant: Bookshop}
      - {<<: *payment, ID: p2, Time: 2026-03-05T10:00:00Z}
      - {<<: *payment, ID: p3, Time: 2026-03-09T10:00:00Z}
      - {<<: *payment, ID: p4, Time: 2026-03-20T10:00:00Z, Amount: 140}
      - {<<: *payment, ID: p5, Time: 2026-03-21T10:00:00Z, Amount: 140}
      - {<<: *payment, ID: p6, Time: 2026-03-22T10:00:00Z, Amount: 140}
    expect:
      fraud:SpendingTrendAlert: []
---
kind: test
name: the fifth tiny payment is card testing, and the sixth adds no alert
steps:
  - send: cards:Payment
    data:
      - &payment {ID: p1, Time: 2026-03-01T10:00:00Z, CustomerID: C10001, Amount: 0.99, CardID: K1, CardNumber: "4000000000000002", Entry: online, Merchant: Games}
      - {<<: *payment, ID: p2, Time: 2026-03-01T10:01:00Z, Merchant: Music, Approved: false}
      - {<<: *payment, ID: p3, Time: 2026-03-01T10:02:00Z, Merchant: Donations}
      - {<<: *payment, ID: p4, Time: 2026-03-01T10:03:00Z}
      - {<<: *payment, ID: p5, Time: 2026-03-01T10:04:00Z}
      - {<<: *payment, ID: p6, Time: 2026-03-01T10:05:00Z}
    expect:
      fraud:CardTestingAlert: [{CardID: K1, Attempts: 5, Merchants: 3, Declined: 1}]
      cases:CaseOpened: [{CustomerID: C10001, Queue: Retail investigations, Urgent: true}]
    counts:
      fraud:CardTesting: {suppressed: 1}
---
kind: test
name: five tiny payments that take ten minutes are not card testing, and a repeat does not count
steps:
  - send: cards:Payment
    data:
      - &payment {ID: p1, Time: 2026-03-01T10:00:00Z, CustomerID: C10001, Amount: 0.99, CardID: K1, CardNumber: "4000000000000002", Entry: online, Merchant: Games}
      - {<<: *payment, ID: p2, Time: 2026-03-01T10:01:00Z, Merchant: Music}
      - {<<: *payment, ID: p3, Time: 2026-03-01T10:02:00Z, Merchant: Donations}
      - {<<: *payment, ID: p4, Time: 2026-03-01T10:03:00Z}
      - &fifth {<<: *payment, ID: p5, Time: 2026-03-01T10:10:00Z}
  - send: cards:Payment
    data: *fifth
    status: duplicate
    expect:
      fraud:CardTestingAlert: []
---
kind: test
name: Berlin and then New York within the hour is impossible travel
steps:
  - send: cards:Payment
    data:
      - &berlin {ID: p1, Time: 2026-03-01T10:00:00Z, CustomerID: C10001, Amount: 20, CardID: K1, CardNumber: "4000000000000002", Entry: chip, Merchant: Kiosk, City: Berlin, Latitude: 52.52, Longitude: 13.40}
      - {<<: *berlin, ID: p2, Time: 2026-03-01T10:40:00Z, City: New York, Latitude: 40.71, Longitude: -74.01}
      - {<<: *berlin, ID: p3, Time: 2026-03-01T11:00:00Z}
    expect:
      fraud:ImpossibleTravelAlert: [{FromCity: Berlin, ToCity: New York, Km: 6385, Apart: 40m}]
---
kind: test
name: Berlin and then New York after nine hours is a flight, and a second card may be anywhere
steps:
  - send: cards:Payment
    data:
      - &berlin {ID: p1, Time: 2026-03-01T10:00:00Z, CustomerID: C10001, Amount: 20, CardID: K1, CardNumber: "4000000000000002", Entry: chip, Merchant: Kiosk, City: Berlin, Latitude: 52.52, Longitude: 13.40}
      - {<<: *berlin, ID: p2, Time: 2026-03-01T19:00:00Z, City: New York, Latitude: 40.71, Longitude: -74.01}
      - {<<: *berlin, ID: p3, Time: 2026-03-01T19:10:00Z, CardID: K2}
    expect:
      fraud:ImpossibleTravelAlert: []
---
kind: test
name: a faulty payment is rejected, and one of an unknown customer waits
steps:
  - send: cards:Payment
    data:
      - &payment {ID: p1, Time: 2026-03-01T10:00:00Z, CustomerID: C10001, Amount: -20, CardID: K1, CardNumber: "4000000000000002", Entry: online, Merchant: Kiosk}
      - {<<: *payment, Amount: 20.005}
      - {<<: *payment, Amount: 20, Entry: chip}
    status: rejected
  - send: cards:Payment
    data: {<<: *payment, Amount: 20, CustomerID: C99999}
    status: error
