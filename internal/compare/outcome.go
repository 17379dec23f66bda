package compare

import (
	"encoding/json"
	"slices"
	"strconv"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

// The bounds of a [Comparison].
const (
	MaxSamples    = 10
	MaxListedKeys = 100
)

// Counts are alerts by how they compare.
type Counts struct {
	Added     uint64 `json:"added" doc:"Only the changed version, or the shadow, raises them."`
	Lost      uint64 `json:"lost" doc:"Only what it is compared against raises them."`
	Unchanged uint64 `json:"unchanged" doc:"Both raise them, for the same key and event time."`
}

// Add adds more to c.
func (c *Counts) Add(more Counts) {
	c.Added, c.Lost, c.Unchanged = c.Added+more.Added, c.Lost+more.Lost, c.Unchanged+more.Unchanged
}

func (c *Counts) changed() uint64 { return c.Added + c.Lost }

// Comparison is how one strategy's alerts differ from another's, or from another version's.
type Comparison struct {
	Strategy string `json:"strategy"`
	Against  string `json:"against,omitempty" doc:"A new strategy may have none, and all its alerts are then added."`
	Baseline string `json:"baseline" enum:"stored,rehearsed,none" doc:"Whether the alerts compared against are those really raised, or were worked out again."`
	From     string `json:"from,omitempty" format:"date-time" doc:"Only alerts with times from here count."`
	To       string `json:"to,omitempty" format:"date-time" doc:"Only alerts with times before this count."`
	Counts
	Altered     uint64      `json:"altered" doc:"How many of the unchanged ones have another value in a field that both sides have."`
	Days        []DayCounts `json:"days" doc:"By the alerts' event times, in UTC. A day without alerts is left out."`
	Keys        []KeyCounts `json:"keys" doc:"The 100 keys with the most alerts added and lost."`
	ChangedKeys int         `json:"changedKeys" doc:"How many keys have any added or lost."`
	Samples     Samples     `json:"samples"`
	Notes       []string    `json:"notes" doc:"What to know when reading this."`
}

// DayCounts are those of one day.
type DayCounts struct {
	Day string `json:"day" format:"date"`
	Counts
}

// KeyCounts are those of one key.
type KeyCounts struct {
	Key string `json:"key" doc:"Empty if the strategy has none."`
	Counts
}

// Samples are up to ten early alerts of each kind, oldest first.
type Samples struct {
	Added   []Sample `json:"added"`
	Lost    []Sample `json:"lost"`
	Altered []Sample `json:"altered"`
}

// Sample is one alert.
type Sample struct {
	EventID string          `json:"eventId,omitempty" doc:"Only an alert that is stored has one."`
	Time    string          `json:"time" format:"date-time"`
	Key     string          `json:"key"`
	Data    json.RawMessage `json:"data,omitempty" doc:"Its fields, as an object. They are withheld from a reader for whom they cannot be masked."`
	Was     json.RawMessage `json:"was,omitempty" doc:"The fields that an altered alert has on the other side."`
}

// Outcome is a finished tally, before it is masked for a reader.
type Outcome struct {
	Notes []string

	strategy, against string
	stored            [2]bool
	once              bool // A side has it.
	times             Range
	total             Counts
	altered           uint64
	days              []DayCounts
	keys              []keyTally
	changedKeys       int
	first             [2]*event.Event // They tell whether keys are sensitive.
	samples           [2][]*event.Event
	alterings         [][2]*event.Event
}

// A Mask returns an alert as a reader may see it. Without Data, its fields are withheld.
type Mask func(*event.Event) *event.Event

// Unmasked shows all.
func Unmasked(e *event.Event) *event.Event { return e }

// Comparison returns what a reader may see.
func (o *Outcome) Comparison(mask Mask) Comparison {
	c := Comparison{
		Strategy: o.strategy, Against: o.against, Baseline: "rehearsed", Counts: o.total, Altered: o.altered, ChangedKeys: o.changedKeys,
		Days: append([]DayCounts{}, o.days...), Keys: []KeyCounts{}, Notes: append([]string{}, o.Notes...),
		Samples: Samples{[]Sample{}, []Sample{}, []Sample{}},
	}
	if o.against == "" {
		c.Baseline = "none"
	} else if o.stored[Old] {
		c.Baseline = "stored"
	}
	if o.once && slices.ContainsFunc(o.keys, func(k keyTally) bool { return k.Added > 0 && k.Lost > 0 }) {
		c.Notes = append(c.Notes, "with `once`, an alert that comes earlier suppresses a later one, so a key that has both added and lost alerts may only be alerted at another time")
	}
	if o.times.From.InRange() {
		c.From = o.times.From.String()
	}
	if o.times.To.InRange() {
		c.To = o.times.To.String()
	}
	for _, k := range o.keys {
		c.Keys = append(c.Keys, KeyCounts{o.keyText(k.value, mask), k.Counts})
	}
	for _, e := range o.samples[New] {
		c.Samples.Added = append(c.Samples.Added, o.sample(New, e, mask))
	}
	for _, e := range o.samples[Old] {
		c.Samples.Lost = append(c.Samples.Lost, o.sample(Old, e, mask))
	}
	for _, both := range o.alterings {
		now, was := o.sample(New, both[New], mask), o.sample(Old, both[Old], mask)
		if now.Was = was.Data; now.EventID == "" {
			now.EventID = was.EventID
		}
		c.Samples.Altered = append(c.Samples.Altered, now)
	}
	return c
}

// hidesKeys reports whether either side would mask a key.
func (o *Outcome) hidesKeys(mask Mask) bool {
	return slices.ContainsFunc(o.first[:], func(first *event.Event) bool { return first != nil && mask(first).ReferenceValue() == event.Mask })
}

func (o *Outcome) keyText(key event.Value, mask Mask) string {
	if key.IsNull() {
		return ""
	}
	if o.hidesKeys(mask) {
		return event.Mask
	}
	return key.String()
}

func (o *Outcome) sample(from Side, e *event.Event, mask Mask) Sample {
	shown := mask(e)
	s := Sample{Time: shown.Time.String(), Key: o.keyText(e.Sender().Reference, mask)}
	if shown.Data != nil {
		s.Data = codec.NewEncoder(e.Definition.Fields).AppendJSON(nil, shown.Data)
	}
	if o.stored[from] {
		s.EventID = strconv.FormatUint(e.ID, 10)
	}
	return s
}
