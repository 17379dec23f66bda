kind: event
name: E
fields: {A: string?, B: int}
---
kind: strategy
name: Silent
from: E
steps:
  - filter: !Ok
  - filter: ! Ok
  - let: {C: round(B, 2), D: if(A, 1, 2)}
  - filter: A == "no #1"
  - filter: &Ok and B
  - filter: [1, 2]
  - lookup: T
    key: [max(A, B)]
  - let: {C:B}
  - filter:A
  - filter:
---
kind: strategy
name: Refused
from: Nothing
steps:
  - filter: A == "a: b"
  - filter: "a" == A
  - filter: [1] contains B
  - filter: *B
  - filter: % 2
  - filter: @A
  - filter: !(B > 1)
  - filter: > 3
  - filtre: B > 1
---
kind: event
name: Tabbed
fields:
	A: string
---
kind: event
name: Shifted
fields:
    A: string
  B: string
---
kind: event
name: Open
label: "never closed
---
kind: event
name: Escaped
fields:
  A: {type: string, pattern: "\d+"}
---
kind: strategy
name: Bracket
from: [Tabbed, Shifted]
steps:
  - let: {C: B in [1, 2]}
---
kind: event
name: Unclosed
fields: {A: string
id: A
---
kind: event
name: Colon
fields
id: A
---
kind: event
name: First
kind: strategy
name: Second
from: First
from: Bracket
---
kind: test
name: commas
steps:
  - send: Open
    data: {B: 1,000}
---
kind: event
name: Loop
fields: &self {A: *self}
---
kind: event
name: Merge
<<: 3
---
- kind: event
