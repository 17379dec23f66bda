kind: test
name: amounts add up exactly, for each account
steps:
  - send: dom1:Eve1
    data:
      - {account: a, sequence: 1, amount: 0.1}
      - {account: b, sequence: 2, amount: 5}
      - {account: a, sequence: 3, amount: 0.2}
    expect:
      dom1:Booked: [{account: a, balance: 0.1}, {account: b, balance: 5}, {account: a, sequence: 3, balance: 0.3}]
