# The fraud team's detections. The alerts that they emit are declared in alerts.yaml.
kind: strategy
name: fraud:SpendingTrend
label: Spending trend
description: A customer's card payments this week are on average more than 75% dearer than over the month.
from: cards:Payment
key: CustomerID
steps:
  - label: Approved only
    filter: Approved
  - label: Week beside month
    join: # Both paths get every payment.
      primary:
        - label: Last 7 days
          window: sliding
          size: 7d
          aggregate:
            WeekMean: avg(Amount)
            WeekCount: count()
      secondary:
        - label: Last 31 days
          window: sliding
          size: 31d
          aggregate:
            MonthMean: avg(Amount)
    match: [ID]
    take: {MonthMean: MonthMean}
  - label: Rise
    let:
      Rise: (WeekMean - MonthMean) / MonthMean
  - label: Up by over 75%
    filter: Rise > 0.75 and WeekCount >= 3 # One dear purchase in a quiet week is no trend.
emit:
  event: fraud:SpendingTrendAlert
  once: 7d
  fields:
    CustomerID: CustomerID
    Severity: '"low"'
    Summary: '"The average card payment is up " + string(round(100 * Rise)) + "% this week"'
    WeekMean: round(WeekMean, 2)
    MonthMean: round(MonthMean, 2)
---
kind: strategy
name: fraud:CardTesting
label: Card testing
description: Five tiny online payments at three or more merchants in ten minutes, as when a stolen number is tried out.
from: cards:Payment
key: CustomerID
steps:
  - label: Tiny and online
    filter: Entry == "online" and Amount <= 2
  - label: Last 10 minutes
    window: sliding
    size: 10m
    by: CardID # Each card has its own window, and the alert is still filed under the customer.
    aggregate:
      Attempts: count()
      Merchants: distinct(Merchant)
      Declined: count() where not Approved
  - label: Many, at several merchants
    filter: Attempts >= 5 and Merchants >= 3 # Small purchases in one game are not testing.
emit:
  event: fraud:CardTestingAlert
  once: 1h # A script goes on trying. One alert is enough.
  fields:
    CustomerID: CustomerID
    Severity: '"high"'
    Summary: string(Attempts) + " tiny payments at " + string(Merchants) + " merchants in 10 minutes"
    CardID: CardID
    Attempts: Attempts
    Merchants: Merchants
    Declined: Declined
---
kind: strategy
name: fraud:ImpossibleTravel
label: Impossible travel
description: One card was at two terminals that no airliner could link in the time, so there is a copy of it.
from: cards:Payment
key: CustomerID
steps:
  - label: Card present
    filter: Entry != "online"
  - label: Previous terminal
    window: sliding
    size: 1
    by: CardID # A partner with a second card may well be abroad.
    excludeCurrent: true # So `last` is the payment before this one.
    aggregate:
      FromCity: last(City)
      FromLatitude: last(Latitude)
      FromLongitude: last(Longitude)
      FromTime: last(Time)
  - label: Distance and time
    let:
      Km: distanceKm(FromLatitude, FromLongitude, Latitude, Longitude)
      Apart: abs(Time - FromTime) # A terminal that was offline reports out of order.
  - label: Faster than 900 km/h
    filter: Km > 500 and Km > 900 * seconds(Apart) / 3600 # Nearer than 500 km, a terminal's listed place is too unsure.
emit:
  event: fraud:ImpossibleTravelAlert
  once: 24h # The owner's next payment at home would be a second jump.
  fields:
    CustomerID: CustomerID
    Severity: '"high"'
    Summary: '"Card used in " + FromCity + " and in " + City + ", " + string(round(Km)) + " km away"'
    CardID: CardID
    FromCity: FromCity
    ToCity: City
    Km: int(round(Km))
    Apart: Apart
---
kind: strategy
name: fraud:AddressThenCard
label: Address change, then new card
shortLabel: Address, then card
description: A card is ordered within 30 days of a move that nobody has confirmed, as when an account is taken over.
from: ["crm:AddressChange", "crm:AddressConfirmed", "cards:CardOrdered"]
key: CustomerID
lateness: 5s # Two systems send these events. They are held this long, and taken in time order.
steps:
  - label: Move, no proof, card
    pattern:
      - name: Move
        when: event.name == "crm:AddressChange"
      - not: event.name == "crm:AddressConfirmed"
      - name: Order
        when: event.name == "cards:CardOrdered"
    within: 30d
emit:
  event: fraud:AddressThenCardAlert
  fields:
    CustomerID: CustomerID
    Severity: if(Order.Express, "high", "medium")
    Summary: '"Card ordered to an unconfirmed address in " + Move.City'
    NewCity: Move.City
    MovedAt: Move.Time
    Reason: Order.Reason
---
kind: table
name: fraud:WatchList
label: Watch list
description: Customers whose card or account may be in other hands. The agent fraud:Watch writes it.
key: CustomerID
fields:
  CustomerID: {type: string, label: Customer}
  Reason: string
  Until: time
---
kind: agent
name: fraud:Watch
label: Put on the watch list
description: Watches a customer for two weeks after a sign of theft.
trigger: ["fraud:CardTestingAlert", "fraud:ImpossibleTravelAlert", "fraud:AddressThenCardAlert"]
do:
  - label: Watch for 14 days
    upsert: fraud:WatchList
    fields:
      CustomerID: CustomerID
      Reason: Summary
      Until: event.time + duration("14d")
---
kind: strategy
name: fraud:WatchedPayout
label: Payout while watched
description: A large transfer leaves the account of a customer who is on the watch list.
from: core:Transfer
key: CustomerID
steps:
  - label: Large and outgoing
    filter: Direction == "out" and Amount >= 2000
  - label: Watch list
    lookup: fraud:WatchList
    key: CustomerID
    as: Watched
  - label: Still watched
    filter: Time < Watched.Until # Null, and so false, for a customer who is not on the list.
emit:
  event: fraud:WatchedPayoutAlert
  fields:
    CustomerID: CustomerID
    Severity: '"high"'
    Summary: string(Amount) + " EUR sent while on the watch list"
    Amount: Amount
    IBAN: IBAN
    WatchedFor: Watched.Reason
