kind: connection
name: Receiver
http: {url: "${EFFECT_URL}", secret: "${EFFECT_SECRET}"}
---
kind: agent
name: Act
trigger: Payment
do:
  - webhook: Receiver
    body: {ID: ID, Value: Value}
