kind: test
name: money from either producer gets a notice
steps:
  - send: dom1:Event1
    data: {customer: c1, amount: 12.5}
    expect:
      procs:Testeve: [{title: Money received, message: c1 paid in 12.5}]
  - send: dom1:Deposit
    data: {customer: c2, amount: 7}
    expect:
      procs:Testeve: [{message: c2 paid in 7}]
---
kind: test
name: an event without an amount is rejected, and gets none
steps:
  - send: dom1:Event1
    data: {customer: c1}
    status: rejected
    expect: {"procs:Testeve": []}
