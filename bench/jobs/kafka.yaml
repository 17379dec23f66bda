# What takes a job from Kafka to Kafka. kafka.go fills in the words that start with a dollar sign.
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
format: $format
