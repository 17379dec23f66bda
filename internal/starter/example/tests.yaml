# yaml-language-server: $schema=eddy.schema.json

# A test starts empty, on a simulated clock. `expect` lists all that was emitted since the last `expect`.
kind: test
name: more than 1,000 within an hour is an alert
steps:
  - send: Payment
    data:
      - {ID: p1, CustomerID: c1, Amount: 600, Time: 2026-03-02T09:00:00Z}
      - {ID: p2, CustomerID: c1, Amount: 400, Time: 2026-03-02T09:20:00Z}
    expect: {HeavySpending: []}
  - send: Payment
    data: {ID: p3, CustomerID: c1, Amount: 0.01, Time: 2026-03-02T09:40:00Z}
    expect:
      HeavySpending: [{CustomerID: c1, Payments: 3, Total: 1000.01}]
