kind: test
name: a transfer that moves money is announced, with every digit
steps:
  - send: dom1:Transfer
    data:
      - {account: a, sequence: 9007199254740992, amount: 0}
      - {account: a, sequence: 9007199254740993, amount: 1234567890123456789.000000000000000001}
    expect:
      dom1:Eve1: [{account: a, sequence: 9007199254740993, amount: 1234567890123456789.000000000000000001}]
