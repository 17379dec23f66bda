# Every key, once at least.
kind: payload
name: Address
fields: {City: string, Zip: string?}
---
kind: payload
name: bank:Base
fields:
  ID: string
  At: {type: time, format: "%d/%m/%Y", min: "2020-01-01", column: 2}
validate:
  - check: ID != ""
enrich:
  - let: {Short: upper(ID)}
view: {Main: [ID]}
---
kind: payload
name: bank:Paid
extends: bank:Base
fields:
  Customer: {type: string, pattern: "^c", min: 2, max: 9, label: Customer, sensitive: true, column: "2024"}
  Country: {type: string, values: ["NO", "00123"], default: NO}
  Amount: {type: decimal, optional: true, min: 0.01}
  Hold: duration?
  Home: {type: object?, payload: Address}
  Tags: {type: list, items: string, default: [a]}
  Card: {type: object, fields: {event: int}, default: {event: 1}}
  Booked: {type: time?, timeOfDay: BookedAt}
  BookedAt: string?
---
kind: event
name: bank:Payment
label: Payment
shortLabel: Pay
description: Money moved
payload: bank:Paid
type: PAY
subtype: CARD
id: ID
time: At
reference: Customer
zone: Europe/Oslo
validate:
  - {check: Amount > 0, message: Not positive}
enrich:
  - {lookup: Scores, key: Customer, as: Score, required: true, label: Score}
view: {Main: [Amount, Short], More: Score.Value}
publish: bank:Payments
consume: bank:Payments
csv: {encoding: windows-1252, delimiter: ";", decimal: ",", header: false, sheet: March}
remember: 2d
retention: 90d
---
{kind: event, name: Close, classification: bundle, fields: {Customer: string}}
---
kind: table
name: crm:Customers
key: CustomerID
fields: {CustomerID: string, Limit: decimal}
file: customers.csv
zone: UTC
csv: {decimal: ","}
---
{kind: table, name: Seen, key: [A, B], fields: {A: string, B: int}, rows: [{A: "007", B: 1}]}
---
{kind: table, name: Scores, key: ID, fields: {ID: string, Value: int}, connection: Cases, path: "/scores/{ID}", cache: 5m}
---
{kind: table, name: Owners, key: ID, fields: {ID: string}, connection: Core, query: select id from owners where id = $1}
---
kind: strategy
name: Windows
from: bank:Payment
key: Customer
time: arrival
ordered: true
lateness: 0
forget: 30d
steps:
  - {lookup: crm:Customers, key: Customer}
  - split:
      Weeks:
        - &weekly {window: hopping, size: 2w, every: 1 day, zone: Europe/Oslo, offset: -2h, by: Country}
      Months:
        - {<<: *weekly, size: 3 months, every: 1mo}
      First:
        - {window: tumbling, size: 24h, align: first}
      Others:
        - {window: landmark, reset: Amount == 0, excludeCurrent: true, aggregate: {Rows: count()}}
        - {window: session, gap: 10m}
  - join: {primary: [], secondary: [{filter: Rows > 1}]}
    match: [Country]
    take: {Other: Rows}
    keep: 3 events
    optional: true
  - pattern: [{name: A, when: Rows > 1, times: 2}, {not: Rows == 0}, {when: Rows > 2, repeat: true}]
    within: 1h
emit: {event: Alert, once: 1h, fields: {Customer: Customer}}
---
{kind: strategy, name: Trial, from: Alert, shadow: true}
---
kind: agent
name: bank:Review
trigger: [Alert, bank:Payment]
when: Customer != "c0"
bundle: {by: Customer, until: Close, after: 24h, max: 10}
mode: inline
retry: [1s, 1m]
do:
  - {lookup: Owners, key: Customer}
  - let: {Rows: len(bundle)}
  - filter: Rows > 1
  - {publish: Close, fields: {Customer: Customer}}
  - {upsert: Seen, fields: {A: Customer, B: Rows}}
  - {delete: Seen, key: [Customer, 0]}
  - {webhook: Cases, path: /reviews, body: {customer-id: Customer}}
  - {sql: Core, query: "insert into t values ($1, '$2')", params: [Customer]}
  - handler: review
---
{kind: namespace, name: bank, workers: 2}
---
kind: connection
name: Bus
kafka:
  brokers: [one:9092, "${BROKER}"]
  tls: true
  sasl: {mechanism: "${MECHANISM}", username: eddy, password: "${PASSWORD}"}
stages:
  prod:
    kafka:
      tls: {ca: ca.pem, cert: cert.pem, key: key.pem}
---
{kind: connection, name: Cases, http: {url: "https://cases.example", headers: {X-Key: "${KEY}"}, secret: "${SECRET}"}}
---
{kind: connection, name: Core, postgres: {url: "${DATABASE}"}}
---
kind: topic
name: bank:Payments
connection: Bus
format: workbench
partitions: 3
retention: 7d
start: latest
stages: {prod: {topic: payments}}
---
kind: test
name: "every step: once"
start: 2026-03-04 10:00
steps:
  - {send: Close, source: crm, status: rejected}
  - {rows: Seen, data: {A: NO, B: null}}
  - {advance: 1h, calls: {bank:Review: [{}]}}
  - {restart: true, counts: {Windows: {in: 0, emitted: 0, late: 0, noKey: 0, suppressed: 0, failed: 0}}}
  - apply: {kind: strategy, name: Added, from: Close}
    expect: {Added: []}
  - apply: {kind: strategy, name: Trial, from: Added}
