# Two namespaces of one project: accounts publishes an event, and an agent in kyc acts on it.
# The event goes to a topic too, where other services may hear it. The agent still runs once.
#
#   scripts/kafka 9092
#   KAFKA=127.0.0.1:9092 eddy serve examples/workbench-internal
#   curl -H "Authorization: Bearer $EDDY_TOKEN" 127.0.0.1:7070/v1/streams/accounts:Requested -d '{"customer": "c1", "country": "FR"}'
#   kcat -b 127.0.0.1:9092 -C -t accounts -K ' '
kind: connection
name: Hub
kafka:
  brokers: ${KAFKA}
---
kind: topic
name: accounts
connection: Hub
format: workbench
---
kind: event
name: accounts:Requested
reference: customer
fields:
  customer: string
  country: string
---
kind: event
name: accounts:Opened
reference: customer
publish: accounts
consume: accounts
fields:
  customer: string
  country: string
---
kind: agent
name: accounts:Open
trigger: accounts:Requested
do:
  - publish: accounts:Opened
---
kind: event
name: kyc:CheckDue
reference: customer
publish: accounts
fields:
  customer: string
  enhanced: bool
---
kind: agent
name: kyc:PlanCheck
trigger: accounts:Opened
do:
  - publish: kyc:CheckDue
    fields:
      customer: customer
      enhanced: country != "DE"
