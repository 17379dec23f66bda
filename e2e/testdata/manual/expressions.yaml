# What the steps in docs/expressions.md take for granted.
kind: event
name: Payment
fields: {Mean7: decimal, Mean31: decimal, Country: string, Amount: decimal, Kind: string}
