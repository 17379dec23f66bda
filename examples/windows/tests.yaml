kind: test
name: the windows part ways at the fourth swipe
steps:
  - send: Swipe
    data:
      - {Card: blue, Amount: 1, Time: 2026-03-02 09:00}
      - {Card: blue, Amount: 20, Time: 2026-03-02 10:00}
      - {Card: blue, Amount: 300, Time: 2026-03-02 11:00}
    expect: # All that each strategy emitted, in order, by the fields that matter.
      Tumbling: [{Swipes: 3, Spent: 321}]
      Sliding: [{Spent: 1}, {Spent: 21}, {Spent: 321}]
      Landmark: [{Spent: 1}, {Spent: 21}, {Spent: 321}]
  - send: Swipe
    data: {Card: blue, Amount: 4000, Time: 2026-03-02 12:00}
    expect:
      Tumbling: []
      Sliding: [{Swipes: 3, Spent: 4320}]
      Landmark: [{Swipes: 4, Spent: 4321}]
---
kind: test
name: each card fills its own window, across a restart
steps:
  - send: Swipe
    data:
      - {Card: blue, Amount: 0.10, Time: 2026-03-02 09:00}
      - {Card: gold, Amount: 500, Time: 2026-03-02 09:30}
      - {Card: blue, Amount: 0.20, Time: 2026-03-02 10:00}
    expect: {Tumbling: []}
  - restart: true
  - send: Swipe
    data: {Card: blue, Amount: 0.30, Time: 2026-03-02 11:00}
    expect:
      Tumbling: [{Card: blue, Spent: 0.60}]
