kind: test
name: each account that is opened gets one check, enhanced if it is from abroad
steps:
  - send: accounts:Requested
    data: [{customer: c1, country: DE}, {customer: c2, country: FR}]
    expect:
      accounts:Opened: [{customer: c1}, {customer: c2}]
      kyc:CheckDue: [{customer: c1, enhanced: false}, {customer: c2, enhanced: true}]
  - restart: true
    expect: {"kyc:CheckDue": []}
