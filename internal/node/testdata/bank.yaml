# A bit of everything that has state, for the crash simulation.
kind: table
name: Limits
key: Card
fields: {Card: string, Limit: int}
rows: [{Card: c0, Limit: 60}]
---
kind: table
name: Flags
key: Card
fields: {Card: string, Last: string}
---
kind: event
name: Payment
id: ID
time: At
reference: Card
fields: {ID: string, Card: string?, At: time, Amount: int}
validate:
  - {check: Amount != 13, message: Unlucky}
enrich:
  - {lookup: Flags, key: Card, as: Flag}
---
kind: event
name: Login
id: ID
reference: Card
fields: {ID: string, Card: string}
---
kind: event
name: Before
fields: {Of: string}
---
kind: event
name: After
fields: {Of: string}
---
kind: event
name: Review
fields: {Card: string, Size: int}
---
kind: strategy
name: OverLimit
from: Payment
key: Card
lateness: 1m
steps:
  - window: sliding
    size: 30s
    aggregate: {Total: sum(Amount), Highest: max(Amount)}
  - {lookup: Limits, key: Card, as: Own}
  - filter: Total > (Own.Limit ?? 120)
emit:
  once: 15s
  fields: {ID: ID, Card: Card, Total: Total, Highest: Highest}
---
kind: strategy
name: PerMinute
from: Payment
key: Card
forget: 5m
steps:
  - {lookup: Limits, key: Card, as: Own}
  - let:
      Odd: Amount % 2 == 1
  - window: tumbling
    size: 1m
    by: [Odd]
    aggregate: {Rows: count(), Middle: median(Amount), Limits: list(Own.Limit)}
  - {lookup: Limits, key: Card, as: Closing}
---
kind: strategy
name: NoLogin
from: [OverLimit, Login]
key: Card
lateness: 20s
steps:
  - pattern:
      - {name: Alert, when: event.name == "OverLimit"}
      - not: event.name == "Login"
    within: 40s
---
kind: strategy
name: Visits
from: [NoLogin, PerMinute, Login]
key: Card
lateness: 2s
steps:
  - window: session
    gap: 25s
    aggregate: {Seen: list(event.name)}
---
kind: agent
name: Tell
trigger: OverLimit
retry: [7s, 20s]
do:
  - {publish: Before, fields: {Of: ID}}
  - {handler: Tell}
  - {upsert: Flags, fields: {Card: Card, Last: ID}}
  - {publish: After, fields: {Of: ID}}
---
kind: agent
name: Gather
trigger: Login
bundle: {by: Card, after: 45s, max: 3}
do:
  - {publish: Review, fields: {Card: Card, Size: len(bundle)}}
