# An outside producer and an outside consumer. A record keyed dom1:Event1 is answered with one keyed
# procs:Testeve. A producer that cannot choose its keys writes plain JSON to another topic.
#
#   scripts/kafka 9092
#   KAFKA=127.0.0.1:9092 eddy serve examples/workbench-external
#   echo '{"type": "dom1:Event1_Payload", "id": "'$(uuidgen)'", "customer": "c1", "amount": 12.5}' |
#     kcat -b 127.0.0.1:9092 -P -t inbound -k dom1:Event1
#   echo '{"customer": "c2", "amount": 7}' | kcat -b 127.0.0.1:9092 -P -t legacy -k anything
#   kcat -b 127.0.0.1:9092 -C -t outbound -K ' '
kind: connection
name: Hub
kafka:
  brokers: ${KAFKA}
---
kind: topic
name: inbound
connection: Hub
format: workbench
---
kind: topic
name: legacy
connection: Hub
format: json
---
kind: topic
name: outbound
connection: Hub
format: workbench
---
kind: event
name: dom1:Event1
consume: inbound
fields:
  customer: string
  amount: decimal
---
kind: event
name: dom1:Deposit
consume: legacy
fields:
  customer: string
  amount: decimal
---
kind: event
name: procs:Testeve
publish: outbound
fields:
  title: string
  message: string
---
kind: agent
name: procs:Notify
trigger: ["dom1:Event1", "dom1:Deposit"]
do:
  - publish: procs:Testeve
    fields:
      title: '"Money received"'
      message: customer + " paid in " + string(amount)
