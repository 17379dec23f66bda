# What the calls in docs/api.md take for granted.
kind: event
name: Payment
type: PAY
fields: {Account: string, Amount: decimal}
validate: [{check: Amount != 0, message: The amount is zero}]
---
kind: strategy
name: Large
from: Payment
steps: [{filter: Amount > 100}]
---
kind: strategy
name: Trial
shadow: true
from: Payment
steps: [{filter: Amount > 50}]
