kind: test
name: a dear week stands out against the month
steps:
  - send: Payment
    data:
      - {ID: p1, CustomerID: c1, Value: 40, Time: 2026-03-01}
      - {ID: p2, CustomerID: c1, Value: 50, Time: 2026-03-08}
    expect: {TrendingUp: []} # 50 is only 11% above 45.
  - send: Payment
    data: {ID: p3, CustomerID: c1, Value: 90, Time: 2026-03-16}
    expect:
      TrendingUp: [{Payment: p3, Mean7: 90, Mean31: 60, RisePercent: 50}]
---
kind: test
name: a rise of exactly 15% is no alert, and a cent more is one
steps:
  - send: Payment
    data:
      - {ID: p1, CustomerID: c1, Value: 85, Time: 2026-03-01}
      - {ID: p2, CustomerID: c2, Value: 85, Time: 2026-03-01}
      - {ID: p3, CustomerID: c1, Value: 115.00, Time: 2026-03-10}
      - {ID: p4, CustomerID: c2, Value: 115.01, Time: 2026-03-10}
    expect:
      TrendingUp: [{CustomerID: c2}]
---
kind: test
name: a payment that is sent twice alerts once
steps:
  - send: Payment
    data:
      - {ID: p1, CustomerID: c1, Value: 10, Time: 2026-03-01}
      - {ID: p2, CustomerID: c1, Value: 900, Time: 2026-03-10}
  - send: Payment
    data: {ID: p2, CustomerID: c1, Value: 900, Time: 2026-03-10}
    status: duplicate
    expect:
      TrendingUp: [{Payment: p2}]
