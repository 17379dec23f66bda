# What takes trend from Kafka to Kafka. kafka.go fills in the words that start with a dollar sign.
kind: connection
name: Broker
kafka: {brokers: "$broker"}
---
kind: topic
name: Payments
connection: Broker
topic: $input
format: json
---
kind: topic
name: Results
connection: Broker
topic: $output
format: json
---
kind: event
name: TrendingUp
publish: Results
fields:
  ID: string
  CustomerID: string
  Value: decimal
  Time: time
  Country: string?
  Merchant: string?
  Mean7: decimal?
  Mean31: decimal?
  Trend: decimal?
