name: NoKind
---
kind: evnt
name: Slip
feilds: {A: string}
id: A
---
kind: event
name: 2nd
---
kind: event
---
kind: event
name: Slip
---
kind: strategy
name: Misplaced
from: [Slip, Slip, NoKind]
once: 1h
size: 3
lateness: 10
forget: 0s
ordered: yes
time: wall
steps:
  filter: A
---
kind: strategy
name: Lost
input: Slip
---
kind: strategy
name: Steps
from: Slip
steps:
  - filter: A
    let: {B: A}
  - size: 3
  - publish: Slip
  - let:
      - B: A
  - let: {event: A, my name: A}
  - let: {B: A, B: A}
  - filter: A == "${COUNTRY}"
  -
  - join: {primary: []}
  - join:
      primary:
      secondary: []
      take: {B: A}
