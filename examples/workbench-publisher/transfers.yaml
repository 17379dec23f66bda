# One of two projects, each with a server of its own. This one publishes dom1:Eve1, and
# workbench-subscriber acts on it. They share only the topic, and the event's name and fields.
#
#   scripts/kafka 9092
#   export KAFKA=127.0.0.1:9092
#   eddy serve examples/workbench-publisher --data publisher-data
#   eddy serve examples/workbench-subscriber --data subscriber-data --listen 127.0.0.1:7071
#   curl -H "Authorization: Bearer $EDDY_TOKEN" 127.0.0.1:7070/v1/streams/dom1:Transfer -d '{"account": "a", "sequence": 1, "amount": 0.1}'
kind: connection
name: Hub
kafka:
  brokers: ${KAFKA}
---
kind: topic
name: eventTopic1
connection: Hub
topic: event-topic-1
format: workbench
---
kind: event
name: dom1:Eve1
reference: account
publish: eventTopic1
fields:
  account: string
  sequence: int
  amount: decimal
---
kind: event
name: dom1:Transfer
reference: account
fields:
  account: string
  sequence: int
  amount: decimal
---
kind: agent
name: dom1:RaiseEventOne
trigger: dom1:Transfer
when: amount != 0
do:
  - publish: dom1:Eve1
