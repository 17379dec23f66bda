package strategy

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/wire"
)

// joinStep pairs the rows that leave its primary path with those that have left its secondary.
type joinStep struct {
	node
	primary, secondary step
	optional           bool
	// A key keeps its partners for keepFor or, if that is 0, the last keepRows of them.
	keepRows int
	keepFor  time.Duration

	ownMatch, partnerMatch, take *gathering
	takeSlot                     int // The first of them.
	keys                         []partners
	// unsound says that the secondary has failed on the current row, so that its partner is missing.
	unsound bool

	match, record []byte // Scratch.
}

// partners is the secondary's last rows for one key, oldest first. Each is its
// time, its match values and its take values, the last two after their lengths.
type partners struct {
	rows  []byte
	head  int
	count int
	now   event.Time // Where the kept stretch of time ends, once rows is not nil.
}

// The ends of the two paths.
type (
	primaryEnd   struct{ *joinStep }
	secondaryEnd struct{ *joinStep }
)

func (c *compiler) join(n node, whole *project.Step, scope *expr.Scope) *expr.Scope {
	def, keeper, before := whole.Join, len(c.s.keepers), c.descent
	j := &joinStep{node: n, optional: def.Optional, keepRows: max(def.Keep.Count, 1), keepFor: def.Keep.Length}
	var secondary, primary step = secondaryEnd{j}, primaryEnd{j}
	if keepsNothing(def) {
		secondary, primary = ownSecondaryEnd{j}, ownPrimaryEnd{j}
		keeper = -1
		c.link(stateless{j}, &j.node)
	} else {
		c.link(j, &j.node)
		c.noteOrigin(keeper, 0)
	}
	c.tail, c.tailCount = &j.secondary, j.in
	partner := c.chain(def.Secondary, scope)
	*c.tail, c.tail, c.tailCount = secondary, &j.primary, j.in
	origin := c.descent
	c.descent = before
	own := c.chain(def.Primary, scope)
	types := len(c.shape)
	*c.tail, c.tail, c.tailCount = primary, &j.next, &j.out

	var ownMatch, partnerMatch, take projection
	for _, name := range def.Match {
		ours, theirs := c.matchField(name, own, partner)
		ownMatch, partnerMatch = ownMatch.with(ours), partnerMatch.with(theirs)
	}
	j.takeSlot = c.slots
	for _, taken := range def.Take {
		e := c.value(taken.Value, partner)
		c.add(own, taken.Name, fieldOf(e), e.Broken)
		take = take.with(e)
	}
	if j.probe != nil { // One more field is taken: the partner itself.
		take = take.with(c.enlist(j.probe, partner))
	}
	j.ownMatch, j.partnerMatch, j.take = c.gather(ownMatch), c.gather(partnerMatch), c.gather(take)
	origin = mix(origin, []byte(whole.Text), c.shape[types:])
	if c.descent = mix(c.descent, wire.AppendUint(nil, origin)); j.keepFor > 0 { // Then the primary's rows move its time too.
		origin = c.descent
	}
	if keeper >= 0 {
		c.s.origins[keeper].id = origin
	}
	return own
}

// matchField returns a field on each path, in a type that holds both.
func (c *compiler) matchField(name project.Text, own, partner *expr.Scope) (ours, theirs *expr.Expr) {
	if inOwn := own.Find(name.Value) != nil; inOwn != (partner.Find(name.Value) != nil) && !own.Open && !partner.Open {
		lacking := map[bool]string{true: "secondary", false: "primary"}[inOwn]
		c.Diagnostics.At(name, fmt.Sprintf("the rows that leave the %s path have no %s", lacking, name.Value),
			"match a field that both paths have")
		return null, null
	}
	ours, _ = c.field(name, own)
	theirs, _ = c.field(name, partner)
	if ours.Broken || theirs.Broken {
		return null, null
	}
	common, ok := expr.Common(ours.Type, theirs.Type)
	if !ok {
		c.Diagnostics.At(name, fmt.Sprintf("%s has the type %s on the primary path, but %s on the secondary", name.Value, ours.Type, theirs.Type),
			"match a field of one type")
		return null, null
	}
	ours, _ = expr.Convert(ours, common)
	theirs, _ = expr.Convert(theirs, common)
	return ours, theirs
}

func (j *joinStep) push() {
	failures := j.s.failures
	j.secondary.push()
	j.unsound = j.s.failures != failures
	j.primary.push() // Even so, its windows must count the row.
	j.unsound = false
}

func (j secondaryEnd) push() {
	j.partnerMatch.update(&j.s.env)
	if j.take.update(&j.s.env); j.failed() {
		return
	}
	p := at(&j.keys, j.s.key)
	if j.keepFor > 0 {
		j.expire(p)
		if j.s.env.Time <= p.now.Add(-j.keepFor) {
			j.late()
			return
		}
	} else if p.count == j.keepRows {
		p.dropOldest()
	}
	if p.head > len(p.rows)/2 {
		p.rows, p.head = slices.Delete(p.rows, 0, p.head), 0
	}
	j.record = wire.AppendSized(wire.AppendSized(wire.AppendTime(j.record[:0], j.s.env.Time), j.partnerMatch.values), j.take.values)
	if j.keepFor > 0 && j.s.env.Time < p.now {
		p.rows = slices.Insert(p.rows, p.after(j.s.env.Time), j.record...)
	} else {
		p.rows = append(p.rows, j.record...)
	}
	p.count++
}

// after returns where the rows later than t begin, which is a straggler's place.
func (p *partners) after(t event.Time) int {
	r, place := wire.NewReader(p.rows[p.head:]), p.head
	for r.More() && r.Time() <= t {
		_, _ = r.Bytes(), r.Bytes()
		place = p.head + r.Offset()
	}
	return place
}

// expire moves the kept stretch of time as a sliding window's moves.
func (j *joinStep) expire(p *partners) {
	if p.rows == nil {
		p.rows, p.now = []byte{}, event.Beginning
	}
	p.now = max(p.now, j.s.env.Time, j.s.watermark)
	for p.count > 0 {
		if r := wire.NewReader(p.rows[p.head:]); r.Time() > p.now.Add(-j.keepFor) {
			return
		}
		p.dropOldest()
	}
}

func (p *partners) dropOldest() {
	if p.count--; p.count == 0 {
		p.rows, p.head = p.rows[:0], 0
		return
	}
	r := wire.NewReader(p.rows[p.head:])
	_, _, _ = r.Time(), r.Bytes(), r.Bytes()
	p.head += r.Offset()
}

func (j primaryEnd) push() {
	if j.unsound {
		return
	}
	p := at(&j.keys, j.s.key)
	if j.keepFor > 0 {
		j.expire(p)
	}
	j.ownMatch.update(&j.s.env)
	j.match = wire.AppendValues(j.match[:0], j.ownMatch.values)
	taken, paired := j.s.env.Row[j.takeSlot:][:len(j.take.values)], false
	r := wire.NewReader(p.rows)
	for r.Skip(p.head); r.More(); {
		if _, match := r.Time(), r.Bytes(); !bytes.Equal(match, j.match) {
			r.Bytes()
			continue
		}
		r.Uint() // The length of the values.
		r.Values(taken)
		for i, v := range taken {
			taken[i] = v.Clone() // The bytes will be written over.
		}
		paired = true
		j.onward()
	}
	if !paired && j.optional {
		clear(taken)
		j.onward()
	}
}

func (j *joinStep) idle(key int32) bool {
	p := at(&j.keys, key)
	return p.rows == nil || j.keepFor > 0 && p.now.Add(j.keepFor) <= j.s.watermark
}

func (j *joinStep) drop(key int32) { *at(&j.keys, key) = partners{} }

func (j *joinStep) save(b []byte, key int32) []byte {
	p := at(&j.keys, key)
	if b = wire.AppendBool(b, p.rows != nil); p.rows == nil {
		return b
	}
	return wire.AppendBytes(wire.AppendTime(wire.AppendLen(b, p.count), p.now), p.rows[p.head:])
}

func (j *joinStep) load(r *wire.Reader, key int32) {
	if r.Bool() {
		*at(&j.keys, key) = partners{count: r.Len(), now: r.Time(), rows: append([]byte{}, r.Bytes()...)}
	}
}

func (j *joinStep) warm(keys []int32) (sum uint64) {
	for _, key := range keys {
		sum += uint64(at(&j.keys, key).count)
	}
	for _, key := range keys {
		if rows := j.keys[key].rows; len(rows) > 0 {
			sum += uint64(rows[len(rows)-1])
		}
	}
	return sum
}
