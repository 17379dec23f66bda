package engine_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/eddy/event"
)

// inOrder turns traffic into a file: in time order, each event arriving at its own time.
func (s script) inOrder() script {
	var rows []row
	for _, m := range s.moves {
		if m.row != nil {
			rows = append(rows, *m.row)
		}
	}
	s.moves = nil
	for _, r := range inTimeOrder(rows) {
		s.moves, s.until = append(s.moves, move{r.time, &r}), r.time
	}
	return s
}

func TestExpectingOrderChangesNoRow(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		plans := w.chain()
		if w.oneIn(2) {
			plans = []*plan{w.anyPlan()}
			plans[0].forget = pick(w.dice, 0, w.units(1, 12))
		}
		plain := w.traffic(plans...).inOrder()
		promised := plain
		promised.ordered = true
		if difference := promised.run(t, plain.upsets(t)).whenever().differs(plain.run(t, nil).whenever(), 0); difference != "" {
			t.Fatalf("expecting order changed %s\n%s", difference, plain)
		}
	})
}

func TestLiveInputWithinLatenessGivesTheRowsOfAFile(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		p, lateness := w.anyPlan(), w.units(0, 8)
		p.byArrival, p.saysLateness = false, &lateness
		file := w.traffic(p).inOrder()
		file.ordered = true
		live, now := script{plans: file.plans}, event.Beginning
		for _, m := range file.moves {
			now = max(now, m.now.Add(w.units(0, int(lateness/w.unit))))
			live.moves = append(live.moves, move{now, m.row})
		}
		// Both go on until every deadline has passed.
		file.until = file.until.Add(1000*w.unit + time.Minute)
		live.until = file.until
		if difference := live.run(t, live.upsets(t)).whenever().differs(file.run(t, nil).whenever(), 0); difference != "" {
			t.Fatalf("arriving live changed %s\n%s", difference, live)
		}
	})
}
