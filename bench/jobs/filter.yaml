kind: strategy
name: Alert
from: Payment
steps:
  - filter: Value > 200
emit:
  fields: {ID: ID, Value: Value}
