# The three basic windows, over the same card swipes. Each card has windows of its own.
#
#   eddy run examples/windows examples/windows/swipes.jsonl --format table
#   eddy test examples/windows
kind: event
name: Swipe
time: Time
fields:
  Card: string
  Amount: decimal
  Time: time
---
# Tumbling: gathers three swipes, gives one summary, and starts again empty.
kind: strategy
name: Tumbling
from: Swipe
key: Card
steps:
  - window: tumbling
    size: 3 events # Or a duration, such as 1h.
    aggregate:
      Swipes: count()
      Spent: sum(Amount)
---
# Sliding: answers every swipe, with the totals of the last three.
kind: strategy
name: Sliding
from: Swipe
key: Card
steps:
  - window: sliding
    size: 3 events
    aggregate:
      Swipes: count()
      Spent: sum(Amount)
---
# Landmark: answers every swipe, with the totals of all so far.
kind: strategy
name: Landmark
from: Swipe
key: Card
steps:
  - window: landmark
    aggregate:
      Swipes: count()
      Spent: sum(Amount)
