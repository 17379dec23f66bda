# What the examples in docs/agents.md take for granted.
kind: event
name: crm:AddressChange
fields: {CustomerID: string, Country: string}
---
kind: event
name: crm:VisitEnded
classification: bundle
fields: {CustomerID: string}
---
kind: event
name: kyc:ReviewOpened
fields: {CustomerID: string, Changes: int}
---
kind: event
name: Payment
fields: {ID: string, Amount: decimal}
---
kind: connection
name: Crm
http: {url: "https://crm.example"}
