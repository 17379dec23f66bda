# What follows an alert. To tell a case system too, add an http connection and a `webhook` action: see examples/agents.
kind: table
name: cases:Queues
label: Case queues
description: Which team investigates each segment's customers. Charities have none yet, so their cases fail until a row is added.
key: Segment
fields:
  Segment: string
  Queue: string
rows:
  - {Segment: retail, Queue: Retail investigations}
  - {Segment: premier, Queue: Premier desk}
  - {Segment: business, Queue: Business investigations}
---
kind: agent
name: cases:OpenCase
label: Open a case
description: Gives every alert of medium or high severity to the team for that customer's segment.
trigger:
  - fraud:SpendingTrendAlert
  - fraud:CardTestingAlert
  - fraud:ImpossibleTravelAlert
  - fraud:AddressThenCardAlert
  - fraud:WatchedPayoutAlert
  - aml:StructuringAlert
when: Severity != "low"
do:
  - {label: Find the customer, lookup: "crm:Customers", key: CustomerID, as: Customer, required: true}
  # Without a queue the delivery fails where an operator sees it, and no case is lost.
  - {label: Find the queue, lookup: "cases:Queues", key: Customer.Segment, as: Team, required: true}
  - label: Open the case
    publish: cases:CaseOpened
    fields:
      CustomerID: CustomerID
      Time: event.time
      Alert: event.name
      Summary: Summary
      Queue: Team.Queue
      Urgent: Severity == "high" or Customer.Risk == "high"
retry: [5s, 30s]
---
kind: event
name: cases:CaseOpened
label: Case opened
description: An alert is waiting for an investigator.
time: Time
reference: CustomerID
fields:
  CustomerID: {type: string, label: Customer}
  Time: time
  Alert: string
  Summary: string
  Queue: string
  Urgent: bool
view:
  Case: [Summary, CustomerID, Queue, Urgent]
  Cause: [Alert, Time]
