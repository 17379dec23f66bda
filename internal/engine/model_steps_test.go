package engine_test

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"example.com/eddy/event"
)

func filter(c condition) step {
	return step{yaml: "filter: " + c.text, start: func(_ *modelStrategy, pass func(row)) func(row) {
		return func(r row) {
			if c.holds(r) {
				pass(r)
			}
		}
	}}
}

// doubled is a let that overflows for huge values.
func doubled(name string, c column) step {
	return step{yaml: fmt.Sprintf("let:\n  %s: %s * 2", name, c.name), start: func(s *modelStrategy, pass func(row)) func(row) {
		return func(r row) {
			v, ok := c.of(r), true
			if !v.IsNull() {
				v, ok = rounded(new(big.Rat).Mul(exact(v), big.NewRat(2, 1)), c.kind)
			}
			if ok {
				pass(r.with(fields{name: v}))
			} else {
				s.failures++
			}
		}
	}}
}

func split(left, right []step) step {
	return step{
		yaml:  "split:\n  Left:" + indent(list(left), 4) + "\n  Right:" + indent(list(right), 4),
		waits: waits(left) || waits(right),
		start: func(s *modelStrategy, pass func(row)) func(row) {
			path := func(name string, steps []step) func(row) {
				return s.chain(steps, func(r row) { pass(r.with(fields{"Path": event.StringValue(name)})) })
			}
			first, second := path("Left", left), path("Right", right)
			return func(r row) {
				first(r)
				second(r)
			}
		},
	}
}

type join struct {
	primary, secondary []step
	match              []string
	name, taken        string
	keepRows           int
	keepFor            time.Duration
	optional           bool
}

func (j join) step() step {
	text := "join:\n  primary:" + indent(list(j.primary), 4) + "\n  secondary:" + indent(list(j.secondary), 4) +
		fmt.Sprintf("\ntake: {%s: %s}\noptional: %t", j.name, j.taken, j.optional)
	if len(j.match) > 0 {
		text += "\nmatch: [" + strings.Join(j.match, ", ") + "]"
	}
	if j.keepFor > 0 {
		text += "\nkeep: " + spell(j.keepFor)
	} else if j.keepRows > 0 {
		text += fmt.Sprint("\nkeep: ", j.keepRows)
	}
	return step{yaml: text, waits: waits(j.primary) || waits(j.secondary), start: j.start}
}

func (j join) start(s *modelStrategy, pass func(row)) func(row) {
	type seen struct{ secondary, both []row }
	id := s.number()
	expired := func(all *seen, r row) bool {
		return max(s.passed, inTimeOrder(all.both)[len(all.both)-1].time).Sub(r.time) >= j.keepFor
	}
	secondary := s.chain(j.secondary, func(r row) {
		all := stateOf[seen](s, id, nil)
		all.secondary, all.both = append(all.secondary, r), append(all.both, r)
		s.late = s.late || j.keepFor > 0 && expired(all, r)
	})
	failedIn := 0
	primary := s.chain(j.primary, func(r row) {
		if failedIn == s.turn {
			return
		}
		all := stateOf[seen](s, id, nil)
		all.both = append(all.both, r)
		partners := slices.Clone(lastOf(all.secondary, max(j.keepRows, 1)))
		if j.keepFor > 0 {
			partners = slices.DeleteFunc(inTimeOrder(all.secondary), func(p row) bool { return expired(all, p) })
		}
		partners = slices.DeleteFunc(partners, func(p row) bool { return p.fields.only(j.match).String() != r.fields.only(j.match).String() })
		for _, p := range partners {
			pass(r.with(fields{j.name: p.fields[j.taken]}))
		}
		if len(partners) == 0 && j.optional {
			pass(r)
		}
	})
	return func(r row) {
		before := s.failures
		if secondary(r); s.failures > before {
			failedIn = s.turn
		}
		primary(r)
	}
}

// stage is a stage that takes rows. Conditions see earlier stages' rows as fields.
type stage struct {
	name   string
	when   condition
	times  int
	unless []condition // The not stages just before it.
}

type pattern struct {
	stages  []stage
	repeat  bool
	silence []condition // The not stages at its end.
	within  time.Duration
}

type attempt struct {
	rows     []*row
	deadline *deadline
}

type attempts struct {
	open []*attempt
	had  []event.Time // Of the key's rows and deadlines.
}

func (p pattern) step() step {
	text := "pattern:"
	nots := func(conditions []condition) {
		for _, c := range conditions {
			text += "\n  - not: " + c.text
		}
	}
	for _, st := range p.stages {
		nots(st.unless)
		text += fmt.Sprintf("\n  - name: %s\n    when: %s\n    times: %d", st.name, st.when.text, st.times)
	}
	if p.repeat {
		text += "\n    repeat: true"
	}
	nots(p.silence)
	return step{yaml: text + "\nwithin: " + spell(p.within), waits: true, start: p.start}
}

// places lists the stage of each row that a match needs.
func (p pattern) places() (places []stage) {
	for _, st := range p.stages {
		for range st.times {
			places, st.unless = append(places, st), nil
		}
	}
	return places
}

// wants returns what an attempt of n rows takes next, if anything, and what ends it.
func (p pattern) wants(n int) (next *condition, unless []condition) {
	places, last := p.places(), p.stages[len(p.stages)-1]
	switch {
	case n < len(places):
		return &places[n].when, places[n].unless
	case p.repeat:
		return &last.when, last.unless
	}
	return nil, p.silence
}

// objects adds to r the last row that each stage has taken.
func (p pattern) objects(r row, a *attempt) row {
	places, objects := p.places(), fields{}
	for i, taken := range a.rows {
		name := places[min(i, len(places)-1)].name
		for field := range objects {
			if strings.HasPrefix(field, name+".") {
				delete(objects, field)
			}
		}
		for field, v := range taken.fields {
			objects[name+"."+field] = v
		}
	}
	return r.with(objects)
}

func (p pattern) start(s *modelStrategy, pass func(row)) func(row) {
	id, needed := s.number(), len(p.places())
	end := func(all *attempts, a *attempt) {
		all.open = without(all.open, a)
		s.cancel(a.deadline)
	}
	match := func(all *attempts, a *attempt, at event.Time) {
		for _, other := range all.open {
			if (other != a || !p.repeat) && slices.ContainsFunc(other.rows, func(r *row) bool { return slices.Contains(a.rows, r) }) {
				end(all, other)
			}
		}
		out := p.objects(*a.rows[len(a.rows)-1], a)
		out.time = at
		pass(out)
	}
	completes := func(a *attempt) bool { return len(a.rows)+1 >= needed && len(p.silence) == 0 }
	return func(r row) {
		all := stateOf[attempts](s, id, nil)
		if slices.ContainsFunc(all.had, func(t event.Time) bool { return t > r.time }) || r.time.Add(p.within) <= s.passed {
			s.late = true
			return
		}
		all.had = append(all.had, r.time)
		var takers []*attempt
		for _, a := range all.open {
			next, unless := p.wants(len(a.rows))
			switch seen := p.objects(r, a); {
			case r.time >= a.deadline.at:
			case slices.ContainsFunc(unless, func(c condition) bool { return c.holds(seen) }):
				end(all, a)
			case next != nil && next.holds(seen):
				takers = append(takers, a)
			}
		}
		if !slices.ContainsFunc(takers, completes) && p.stages[0].when.holds(r) {
			a := new(attempt)
			a.deadline = s.schedule(id, r.time.Add(p.within), func() {
				if all.had = append(all.had, a.deadline.at); len(p.silence) > 0 && len(a.rows) == needed {
					match(all, a, a.deadline.at)
				}
				end(all, a)
			})
			a.deadline.ofPattern = true
			all.open, takers = append(all.open, a), append(takers, a)
		}
		if i := slices.IndexFunc(takers, completes); i >= 0 {
			takers[i].rows = append(takers[i].rows, &r)
			match(all, takers[i], r.time)
			return
		}
		for _, a := range takers {
			a.rows = append(a.rows, &r)
		}
	}
}
