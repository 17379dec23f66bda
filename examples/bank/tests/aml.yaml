kind: test
name: three deposits just under the threshold in a week are structuring
steps:
  - send: core:CashDeposit
    data:
      - &deposit {ID: d1, Time: 2026-03-02T10:00:00Z, CustomerID: C10003, Amount: 9500, Branch: Munich 1}
      - {<<: *deposit, ID: d2, Time: 2026-03-04T10:00:00Z, Amount: 9999.99}
      - {<<: *deposit, ID: d3, Time: 2026-03-06T10:00:00Z, Amount: 8000}
  - advance: 1m
    expect:
      aml:StructuringAlert: [{Method: JustUnder, Deposits: 3, Total: 27499.99}]
      cases:CaseOpened: [{Queue: Business investigations, Urgent: false}]
---
kind: test
name: three branches in a day are structuring, at the day's end in Germany
steps:
  - send: core:CashDeposit
    data:
      - &deposit {ID: d1, Time: 2026-03-02T10:00:00Z, CustomerID: C10003, Amount: 3500, Branch: Munich 1}
      - {<<: *deposit, ID: d2, Time: 2026-03-02T12:00:00Z, Branch: Munich 2}
      - {<<: *deposit, ID: d3, Time: 2026-03-02T14:00:00Z, Branch: Munich 3}
  - advance: 8h59m
    expect:
      aml:StructuringAlert: []
  - advance: 2m
    expect:
      aml:StructuringAlert: [{Method: SeveralBranches, Deposits: 3, Total: 10500}]
---
kind: test
name: a deposit at the threshold is declared, and is no part of structuring
steps:
  - send: core:CashDeposit
    data:
      - &deposit {ID: d1, Time: 2026-03-02T10:00:00Z, CustomerID: C10003, Amount: 9500, Branch: Munich 1}
      - {<<: *deposit, ID: d2, Time: 2026-03-02T12:00:00Z, Branch: Munich 2}
      - {<<: *deposit, ID: d3, Time: 2026-03-02T14:00:00Z, Branch: Munich 3, Amount: 10000}
  - advance: 1d
    expect:
      aml:StructuringAlert: []
---
kind: test
name: an account that passes on 90% is noted in the shadow, and one that passes on less is not
steps:
  - send: core:Transfer
    data:
      - &transfer {ID: t1, Time: 2026-03-02T10:00:00Z, CustomerID: C10001, Amount: 4000, Direction: in, IBAN: DE00000000000000000001}
      - {<<: *transfer, ID: t2, CustomerID: C10002}
      - {<<: *transfer, ID: t3, Time: 2026-03-02T10:05:00Z, Direction: out, Amount: 3600}
      - {<<: *transfer, ID: t4, Time: 2026-03-02T10:05:00Z, Direction: out, Amount: 3599.99, CustomerID: C10002}
  - advance: 16m
    expect:
      aml:PassThrough: [{CustomerID: C10001, Received: 4000, Sent: 3600}]
      cases:CaseOpened: []
