# What the card processor sends.
kind: payload
name: cards:Authorisation
extends: Transaction
label: Card authorisation
description: A merchant's request to charge a card, with the answer that it got.
fields:
  CardID: {type: string, label: Card} # The processor's token. Strategies use this, and never the number.
  CardNumber: {type: string, label: Card number, pattern: '^\d{16}$', sensitive: true}
  Entry: {type: string, label: Entry mode, values: [chip, contactless, online]}
  Approved: {type: bool, default: true}
  Merchant: string
  Category: string?
  City: string?
  Latitude: {type: float, optional: true, min: -90, max: 90}
  Longitude: {type: float, optional: true, min: -180, max: 180}
validate:
  - check: Entry == "online" or (City != null and Latitude != null and Longitude != null)
    message: A payment at a terminal needs its city, latitude and longitude
view:
  Card: [CardID, CardNumber, Entry, Approved]
  Merchant: [Merchant, Category, City, Latitude, Longitude]
---
kind: event
name: cards:Payment
label: Card payment
description: A card was used in a shop or online.
type: CARD
subtype: AUTH
payload: cards:Authorisation
id: ID # The processor repeats what it is unsure of. A repeat counts once.
time: Time
reference: CustomerID
---
kind: payload
name: cards:Order
extends: CustomerEvent
label: Card order
description: A request for a card, which is posted to the address on file.
fields:
  Reason: {type: string, values: [lost, stolen, damaged, additional]}
  Express: {type: bool, label: Express delivery, default: false}
view:
  Order: [Reason, Express]
---
kind: event
name: cards:CardOrdered
label: Card ordered
description: A customer asked for a new card.
type: CARD
subtype: ORDER
payload: cards:Order
id: ID
time: Time
reference: CustomerID
