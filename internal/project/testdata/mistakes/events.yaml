kind: payload
name: Base
fields: {ID: string, customer_id: string}
validate: [{check: ID != ""}]
---
{kind: payload, name: Egg, extends: Hen}
---
{kind: payload, name: Hen, fields: {Egg: {type: object, payload: Egg}}}
---
{kind: event, name: Quiet, payload: Hen, id: Missing}
---
kind: payload
name: Child
extends: Base
fields:
  ID: int
  CustomerID: string
  event: string
---
kind: event
name: Fields
fields:
  A: integer
  B: list
  C: {type: object}
  D: {type: object, payload: Base}
  E: {type: int, pattern: x}
  F: {type: int, min: 5, max: 1}
  G: {type: string, values: [a, b], default: c}
  H: {type: string, pattern: "(?=x)"}
  I: {type: time, format: "%H"}
  J: {type: decimal, default: lots, column: 0}
  K: {optional: true}
  L: {type: list, items: int, default: [x]}
  M: {type: string, min: -1}
---
kind: event
name: Roles
label: Same
type: X
fields: {At: string, Ok: bool, Customer: string}
id: Ok
time: At
reference: Custmer
---
kind: event
name: Settings
label: Same
type: X
zone: Local
csv: {delimiter: ab, encoding: klingon}
enrich:
  - filter: A
  - lookup: Base
    key: A
---
{kind: event, name: Both, zone: Berlin, type: a b, fields: {}, payload: Base}
---
{kind: event, name: Viewed, payload: Base, view: {Main: [ID, Name]}}
---
{kind: event, name: Orphan, payload: Bas}
---
kind: event
name: Birth
time: Born
fields: {Born: {type: time, sensitive: true}}
---
kind: event
name: Apart
fields:
  Date: {type: time, timeOfDay: Clok}
  Booked: {type: time, timeOfDay: Date}
  Settled: {type: time, timeOfDay: Clock}
  Days: {type: list, items: {type: time, timeOfDay: Clock}}
  Clock: {type: string, sensitive: true}
