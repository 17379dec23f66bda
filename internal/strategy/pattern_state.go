package strategy

import (
	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

func (p *patternStep) idle(key int32) bool {
	k := at(&p.keys, key)
	return k.waiting == nil || len(k.attempts) == 0 && k.newest.Add(p.within) <= p.s.watermark
}

func (p *patternStep) drop(key int32) { *at(&p.keys, key) = search{} }

func (p *patternStep) save(b []byte, key int32) []byte {
	k := at(&p.keys, key)
	if b = wire.AppendBool(b, k.waiting != nil); k.waiting == nil {
		return b
	}
	b = wire.AppendLen(wire.AppendTime(wire.AppendUint(b, p.rows), k.newest), len(k.attempts))
	for _, a := range k.attempts {
		b = wire.AppendLen(wire.AppendLen(wire.AppendUint(wire.AppendTime(b, a.deadline), a.first), a.stage), a.taken)
		b = wire.AppendLen(wire.AppendBool(wire.AppendRow(b, a.objects), a.history), len(a.holds))
		for _, row := range a.holds {
			b = wire.AppendUint(b, row)
		}
		if b = wire.AppendBool(b, a.event != nil); a.event != nil {
			b = p.s.saveEvent(b, a.event)
		}
	}
	return b
}

func (p *patternStep) load(r *wire.Reader, key int32) {
	if !r.Bool() {
		return
	}
	p.rows = max(p.rows, r.Uint())
	k := at(&p.keys, key)
	*k = search{waiting: make([]int, len(p.stages)), newest: r.Time()}
	for range r.Len() {
		a := &attempt{
			deadline: r.Time(), first: r.Uint(), stage: r.Index(len(p.stages)), taken: int(r.Uint()),
			objects: event.CloneRow(r.Row()), history: r.Bool(),
		}
		for range r.Len() {
			a.holds = append(a.holds, r.Uint())
		}
		if r.Bool() {
			a.event = p.s.loadEvent(r).event
		}
		p.admit(k, key, a)
	}
}

func (p *patternStep) warm(keys []int32) (sum uint64) {
	for _, key := range keys {
		sum += uint64(len(at(&p.keys, key).attempts))
	}
	return sum
}
