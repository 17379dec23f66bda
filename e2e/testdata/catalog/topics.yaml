kind: connection
name: Bus
kafka:
  brokers: [kafka.test.example:9093]
  tls: true
  sasl: {mechanism: SCRAM-SHA-512, username: hush, password: hush}
stages:
  prod: {kafka: {brokers: "${HUSH_BROKERS}", sasl: {mechanism: PLAIN, username: hush, password: "${HUSH}"}}}
---
{kind: connection, name: Chat, http: {url: "https://hush:hush@chat.example/hush?hush", headers: {X-Hush: hush}}}
---
{kind: connection, name: Mail, http: {url: "https://hush:${HUSH}@mail.example:8443/"}}
---
{kind: connection, name: Db, postgres: {url: "postgres://hush:hush@db.example/hush"}}
---
{kind: topic, name: Envelopes, connection: Bus, partitions: 3, retention: 7d, stages: {prod: {topic: live}}}
---
{kind: topic, name: Bare, connection: Bus, format: json}
---
{kind: topic, name: Clouds, connection: Bus, format: cloudevents}
---
{kind: topic, name: dom1:Flat, connection: Bus, format: workbench}
---
{kind: topic, name: Idle, connection: Bus}
---
{kind: event, name: A, fields: {N: int}, publish: Envelopes, consume: Envelopes}
---
{kind: event, name: B, fields: {N: int}, publish: Clouds, consume: Bare}
---
{kind: event, name: dom1:C, publish: dom1:Flat, consume: Clouds}
---
{kind: agent, name: Tell, trigger: [A, B], do: [{webhook: Chat}, {webhook: Mail, path: "/{x}"}, {sql: Db, query: select 1}]}
