kind: test
name: each payment gets the means of both paths
steps:
  - send: Payment
    data:
      - {ID: p1, CustomerID: c1, Value: 20, Time: 2026-03-01}
      - {ID: p2, CustomerID: c1, Value: 60, Time: 2026-03-10}
      - {ID: p3, CustomerID: c1, Value: 100, Time: 2026-03-11}
    expect:
      TrendingUp:
        - {Payment: p2, Mean7: 60, Mean31: 40, RisePercent: 50}
        - {Payment: p3, Mean7: 80, Mean31: 60, RisePercent: 33}
---
kind: test
name: spending that is 31 days old is no longer compared with
steps:
  - send: Payment
    data:
      - {ID: p1, CustomerID: c1, Value: 20, Time: 2026-03-01}
      - {ID: p2, CustomerID: c1, Value: 5000, Time: 2026-04-01}
    expect: {TrendingUp: []}
