{kind: event, name: kyc:E, fields: {A: int}}
---
{kind: table, name: Pairs, key: [A, B], fields: {A: int, B: int}}
---
kind: strategy
name: Windows
from: kyc:E
steps:
  - {window: slidng, size: 3}
  - {window: sliding}
  - {window: sliding, size: 0}
  - {window: sliding, size: 1y}
  - {window: sliding, size: 1mo}
  - {window: sliding, size: A}
  - {window: sliding, size: 1d, zone: UTC}
  - {window: landmark, size: 3}
  - {window: session}
  - {window: tumbling, size: 3, offset: 1h}
  - {window: tumbling, size: 3, align: first}
  - {window: tumbling, size: 1d, align: first, zone: UTC}
  - {window: tumbling, size: 1d, excludeCurrent: true}
  - {window: hopping, size: 1h}
  - {window: hopping, size: 4, every: 2}
  - {window: hopping, size: 1h, every: 2h}
  - {window: hopping, size: 1h, every: 5}
  - {window: hopping, size: 1mo, every: 1d}
  - {window: hopping, size: 10001s, every: 1s}
  - {window: hopping, size: 10000s, every: 1s}
  - {join: {primary: [], secondary: []}, keep: 1mo}
  - {lookup: Pairs, key: A}
  - split: {One: [{lookup: Pair, key: A}]}
  - pattern:
      - not: A == 1
      - {name: X, when: A == 2, repeat: true}
      - {name: X, when: A == 3, times: 0}
      - {not: A == 4, repeat: true}
---
{kind: strategy, name: NoPrefix, from: E}
---
{kind: strategy, name: One, from: [kyc:E, Three]}
---
{kind: strategy, name: Two, from: One}
---
{kind: strategy, name: Three, from: Two}
---
{kind: strategy, name: Self, from: Self}
---
{kind: strategy, name: Left, from: kyc:E, emit: {event: Alert}}
---
{kind: strategy, name: Right, from: Left, emit: {event: Alert}}
---
{kind: strategy, name: Trial, from: kyc:E, shadow: true}
---
{kind: strategy, name: Listener, from: Trial}
