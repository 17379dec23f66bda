package engine_test

import (
	"testing"
	"time"

	"example.com/eddy/event"
)

func TestADeadlineFiresBeforeTheStragglerThatMakesItDue(t *testing.T) {
	d := example(t, `
lateness: 0s
steps:
  - split:
      Passed:
        - filter: N > 1
      Counted:
        - filter: N == 1
        - window: tumbling
          size: 5s
          aggregate:
            Rows: count()
`)
	d.ping(0, 0, numbered(0))
	d.ping(1, 30, numbered(1))
	d.ping(5, 30, numbered(2))
	d.expect("Path", "Counted Passed", counts{})
}

func TestTheDeadlineOfAForgottenKeyMakesNoOtherIdle(t *testing.T) {
	for _, sweep := range []bool{false, true} {
		d := example(t, `
key: K
lateness: 0s
forget: 5s
steps:
  - window: landmark
    aggregate:
      Rows: count()
  - split:
      Passed:
        - filter: K == "b"
      Waiting:
        - filter: K == "a"
        - window: session
          gap: 20s
          aggregate:
            Visits: count()
`)
		d.ping(0, 0, fields{"K": event.StringValue("a")})
		if d.ping(10, 10, fields{"K": event.StringValue("b")}); sweep {
			d.Strategies()[0].Sweep()
		}
		d.ping(11, 30, fields{"K": event.StringValue("b")})
		d.expect("Rows", "1 2", counts{})
	}
}

func TestTheEndOfInputClosesWindowsInTimeOrderAroundACountWindow(t *testing.T) {
	d := example(t, `
steps:
  - split:
      Slow:
        - window: tumbling
          size: 1h
          aggregate:
            Rows: count()
      Counted:
        - window: tumbling
          size: 2
          aggregate:
            Rows: count()
      Fast:
        - window: tumbling
          size: 1m
          aggregate:
            Rows: count()
`)
	d.ping(0, 0, nil)
	d.Finish(d.Now(), false)
	d.expect("Path", "Fast Slow", counts{})
}

func TestHowFarQuietHasReleasedDoesNotDependOnTheClocksStride(t *testing.T) {
	for _, stride := range []time.Duration{time.Second, time.Hour} {
		d := newDriver(t, inputs+`---
kind: strategy
name: Minutes
from: Pong
lateness: 15s
steps:
  - window: tumbling
    size: 1m
    aggregate:
      Rows: count()
---
kind: strategy
name: Out
from: [Minutes, Ping]
lateness: 20s
steps:
  - filter: N > 0
`)
		d.accept(d.eventOf(row{event: "Pong", time: nine}, nine))
		d.ping(0, 0, numbered(0))
		// Quiet takes Out almost to 55s. Then a summary comes, which puts its watermark at 40s and ends the quiet.
		for d.Now() < second(75) {
			d.Advance(min(d.Now().Add(stride), second(75)))
		}
		d.ping(50, 75, numbered(1))
		d.expect("N", "1", counts{})
	}
}
