kind: connection
name: Web
http:
  url: ftp://user:hunter2@host
  secrte: hunter2
  headers: {X Key: "${KEY"}
stages:
  prod:
    postgres: {url: x}
---
{kind: connection, name: DB, postgres: {url: "${URL}"}}
---
{kind: connection, name: Bus, kafka: {brokers: "b:9092"}}
---
kind: connection
name: Nothing
---
{kind: topic, name: Wrong, connection: DB, topic: "${TOPIC}"}
---
{kind: topic, name: Bare, connection: Bus, format: json, stages: {prod: {format: workbench}}}
---
{kind: event, name: A, publish: Bare, consume: Bare, fields: {id: string, N: int}}
---
{kind: event, name: B, publish: Bare, consume: Bar}
---
{kind: table, name: Far, key: K, fields: {K: int}, connection: DB, query: select 1}
---
{kind: table, name: Path, key: K, fields: {K: int}, connection: Web, path: "/x/{ID}"}
---
{kind: table, name: Mixed, key: K, fields: {K: int}, connection: DB, path: /x}
---
{kind: table, name: Cached, key: K, fields: {K: int}, cache: 1m, file: rows.csv}
---
{kind: table, name: Keyless, key: L, fields: {K: int}}
---
kind: table
name: Near
key: K
fields: {K: int?}
rows:
  - {K: 1}
  - {K: 1.0}
  - {K: null}
  - {K: one}
---
{kind: strategy, name: S, from: A, steps: [{lookup: Far, key: N}]}
---
kind: agent
name: G
trigger: C
bundle: {by: N, until: A}
do:
  - {publish: S}
  - {publish: A, fields: {M: N}}
  - {publish: A, fields: {N: N}}
  - {upsert: Far}
  - {delete: Near, key: [N, N]}
  - {webhook: DB}
  - {webhook: Web, path: //elsewhere}
  - {sql: DB, query: select $2, params: [N]}
  - {window: landmark}
---
{kind: agent, name: H, trigger: A, bundle: {by: N}, do: []}
---
{kind: namespace, name: a:b, workers: 0}
---
kind: connection
name: Terse
http: https://user:hunter2@host
---
kind: connection
name: Cramped
kafka:
  brokers: b
  sasl: {mechanism: PLAIN, username: u, password:hunter2}
