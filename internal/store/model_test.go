package store

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"example.com/eddy/event"
)

var seeds = flag.Int("seeds", 6, "how many workloads TestModel runs")

// model is a store done the plain way.
type model struct {
	records  []Record
	stubs    []Record
	values   map[string]string
	position uint64
	arrival  event.Time
}

func (m model) clone() model {
	m.records, m.stubs, m.values = slices.Clone(m.records), slices.Clone(m.stubs), maps.Clone(m.values)
	return m
}

func (m *model) original(name, source, id string, since event.Time) (newest uint64) {
	for _, list := range [][]Record{m.records, m.stubs} {
		for i := range list {
			if r := &list[i]; r.Registered && id != "" && r.ExternalID == id && r.Name == name && r.Source == source && r.Arrival > since {
				newest = max(newest, r.Position)
			}
		}
	}
	return newest
}

func (m *model) search(q Query) (found []Record) {
	for _, r := range m.records {
		switch {
		case q.After != 0 && q.Descending && r.Position >= q.After, !q.Descending && r.Position <= q.After:
		case q.Name != "" && r.Name != q.Name, q.Tag != "" && !slices.Contains(r.Tags, q.Tag):
		case r.Kind != Event && q.Tag != "":
			found = append(found, r)
		case r.Kind != Event, q.Source != "" && r.Source != q.Source, q.Reference != "" && r.Reference != q.Reference:
		case q.ExternalID != "" && r.ExternalID != q.ExternalID, q.Status != nil && r.Status != *q.Status:
		case r.Time >= q.From && r.Time < q.To:
			found = append(found, r)
		}
	}
	if q.Descending {
		slices.Reverse(found)
	}
	return found
}

func (m *model) scan(from, to []byte, reverse bool) (found []string) {
	for _, key := range slices.Sorted(maps.Keys(m.values)) {
		if key >= string(from) && (to == nil || key < string(to)) {
			found = append(found, key+"="+m.values[key])
		}
	}
	if reverse {
		slices.Reverse(found)
	}
	return found
}

func (m *model) expire(rules map[string]Rule, upTo uint64) (removed int) {
	goes := func(r Record) bool {
		rule, ok := rules[r.Name]
		return ok && (r.Kind == Event || r.Name != "") && r.Position <= upTo && r.Arrival <= rule.KeepAfter
	}
	for _, r := range m.records {
		if goes(r) {
			removed++
			if r.Registered && r.ExternalID != "" {
				m.stubs = append(m.stubs, r)
			}
		}
	}
	m.records = slices.DeleteFunc(m.records, goes)
	m.stubs = slices.DeleteFunc(m.stubs, func(r Record) bool { return goes(r) && r.Arrival <= rules[r.Name].RememberAfter })
	return removed
}

// workload drives a store and a model alike, and cuts the power at random file operations.
type workload struct {
	t     *testing.T
	rng   *rand.Rand
	store *Store
	model model
	blobs map[uint64][][]byte
	// expired is whether retention has run, after which the state cannot be made again.
	expired bool

	mu      sync.Mutex
	files   *vfs.MemFS
	fuse    int // The power goes after this many more writes.
	config  vfs.CrashCloneCfg
	crashed *vfs.MemFS
	crashes int
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func (w *workload) open(files *vfs.MemFS) {
	w.mu.Lock()
	w.files, w.crashed, w.fuse = files, nil, 1+w.rng.IntN(pick(w.rng, 100, 500, 3000))
	w.config = vfs.CrashCloneCfg{UnsyncedDataPercent: pick(w.rng, 0, 30, 70, 100), RNG: rand.New(rand.NewPCG(w.rng.Uint64(), 0))}
	w.mu.Unlock()
	options := small(unlocked{errorfs.Wrap(files, errorfs.InjectorFunc(func(op errorfs.Op) error {
		w.mu.Lock()
		defer w.mu.Unlock()
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			if w.fuse--; w.fuse == 0 {
				w.crashed = files.CrashClone(w.config)
			}
		}
		return nil
	}))})
	options.FilterBytes = pick(w.rng, 0, 0, 1, 4000)
	w.store = mustOpen(w.t, options)
}

// recover moves to what the crash left, if there has been one. The store went on regardless.
func (w *workload) recover() (crashed bool) {
	for {
		w.mu.Lock()
		files := w.crashed
		w.mu.Unlock()
		if files == nil {
			return crashed
		}
		must(w.t, w.store.Close())
		w.open(files)
		w.crashes++
		crashed = true
	}
}

func (w *workload) name() string   { return pick(w.rng, "", "card", "card", "login") }
func (w *workload) source() string { return pick(w.rng, "", "atm", "web") }
func (w *workload) id() string {
	return pick(w.rng, "", fmt.Sprint(w.rng.IntN(20)), fmt.Sprint(w.rng.IntN(3000)), fmt.Sprint(w.rng.IntN(3000)))
}
func (w *workload) reference() string { return pick(w.rng, "", "hot", fmt.Sprint(w.rng.IntN(100))) }
func (w *workload) key() []byte {
	return []byte(pick(w.rng, "", "a", "b", "\xff") + pick(w.rng, "", "\x00", "1", "2"))
}
func (w *workload) past() event.Time {
	return w.model.arrival - event.Time(w.rng.IntN(pick(w.rng, 5, 50, 500)))
}

func (w *workload) record() Record {
	m := &w.model
	m.position += pick[uint64](w.rng, 1, 1, 1, 2)
	if w.rng.IntN(400) == 0 {
		m.position += w.rng.Uint64N(1000)
	}
	r := Record{Position: m.position, Kind: pick(w.rng, Event, Event, Event, Event+1), Arrival: m.arrival, Name: w.name()}
	if size := w.rng.IntN(pick(w.rng, 2, 40, 40, 700)); size > 0 {
		r.Body = bytes.Repeat([]byte{byte(m.position)}, size)
	}
	if w.rng.IntN(4) == 0 {
		r.Cause = m.position - w.rng.Uint64N(min(m.position, pick[uint64](w.rng, 4, 600)))
	}
	if w.rng.IntN(20) == 0 {
		r.Tags = pick(w.rng, []string{"late"}, []string{"late", "odd"}, []string{"odd"})
	}
	if r.Kind == Event {
		r.Status, r.Registered = pick(w.rng, event.Accepted, event.Accepted, event.Status(w.rng.IntN(event.Statuses))), w.rng.IntN(5) > 0
		r.Time, r.Source, r.ExternalID, r.Reference = w.past(), w.source(), w.id(), w.reference()
	}
	return r
}

func (w *workload) askOriginal(name, source, id string) {
	since := pick(w.rng, event.Beginning, w.past())
	w.store.WarmIDs([]string{id})
	same(w.t, fmt.Sprint("Original ", name, source, id, since), w.store.Original(name, source, id, since), w.model.original(name, source, id, since))
}

func (w *workload) commit() {
	before := w.model.clone()
	m, tx := &w.model, w.store.Tx()
	m.arrival += event.Time(w.rng.IntN(6))
	for range w.rng.IntN(pick(w.rng, 2, 10, 120)) {
		r := w.record()
		w.askOriginal(r.Name, r.Source, r.ExternalID)
		w.store.Append(&r)
		m.records = append(m.records, r)
	}
	for range w.rng.IntN(4) {
		key, to := w.key(), pick(w.rng, nil, w.key(), w.key())
		switch w.rng.IntN(8) {
		case 0:
			tx.Delete(key)
			delete(m.values, string(key))
		case 1:
			tx.DeleteRange(key, to)
			maps.DeleteFunc(m.values, func(k, _ string) bool { return k >= string(key) && (to == nil || k < string(to)) })
		default:
			m.values[string(key)] = pick(w.rng, "", fmt.Sprint(m.position))
			tx.Set(key, []byte(m.values[string(key)]))
		}
		key = w.key()
		want, present := m.values[string(key)]
		got := tx.Get(key)
		same(w.t, "Tx.Get", []any{string(got), got != nil}, []any{want, present})
		var pairs []string
		reverse := w.rng.IntN(2) == 0
		tx.Scan(key, to, reverse, collectPairs(&pairs))
		same(w.t, "Tx.Scan", pairs, m.scan(key, to, reverse))
	}
	if w.rng.IntN(10) == 0 {
		w.compare(&before)
	}
	m.position++
	must(w.t, w.store.Commit(m.position, m.arrival))
	same(w.t, "Dirty", w.store.Dirty(), false)
	if w.recover() {
		if position, _ := w.store.Head(); position == before.position {
			w.model = before
		}
		w.compare(&w.model)
	}
}

func (w *workload) expire() {
	rules := map[string]Rule{}
	for _, name := range []string{"", "card", "login"} {
		if w.rng.IntN(6) > 0 {
			rules[name] = Rule{KeepAfter: w.past(), RememberAfter: w.past()}
		}
	}
	upTo := w.model.position - w.rng.Uint64N(min(w.model.position, 300)+1)
	removed, err := w.store.Expire(w.t.Context(), rules, upTo)
	must(w.t, err)
	same(w.t, "removed", removed, w.model.expire(rules, upTo))
	for w.recover() {
		_, err = w.store.Expire(w.t.Context(), rules, upTo)
		must(w.t, err)
	}
	w.expired = true
	// A nameless record may go once no other kind is left in its segment.
	held := map[uint64]bool{}
	for _, r := range slices.Concat(w.model.records, w.model.stubs) {
		if r.Kind == Event || r.Name != "" || r.Position > upTo {
			held[r.Position>>smallShape.segmentBits] = true
		}
	}
	w.model.records = slices.DeleteFunc(w.model.records, func(r Record) bool {
		got, err := w.store.Read(r.Position)
		must(w.t, err)
		return got == nil && !held[r.Position>>smallShape.segmentBits]
	})
	w.compare(&w.model)
}

func (w *workload) checkpoint() {
	writer := w.store.NewBlob()
	var chunks [][]byte
	for i := range w.rng.IntN(5) {
		chunks = append(chunks, bytes.Repeat([]byte{byte(i)}, w.rng.IntN(pick(w.rng, 2, 50_000))))
		must(w.t, writer.Write(chunks[i]))
		if w.rng.IntN(4) == 0 {
			maps.DeleteFunc(w.blobs, func(id uint64, _ [][]byte) bool { return id%3 == 0 })
			must(w.t, w.store.KeepBlobs(slices.Collect(maps.Keys(w.blobs))))
		}
	}
	if w.rng.IntN(4) == 0 {
		writer.Abort()
		return
	}
	id, err := writer.Finish()
	must(w.t, err)
	if !w.recover() {
		w.blobs[id] = chunks
	}
}

// reopen closes the store cleanly, perhaps loses what can be made again, and opens it.
func (w *workload) reopen() {
	w.store.Tx().Set([]byte("never"), []byte("committed"))
	must(w.t, w.store.Close())
	files := w.files.CrashClone(vfs.CrashCloneCfg{})
	if w.crashed != nil {
		files = w.crashed
	}
	if w.rng.IntN(3) == 0 && !w.expired {
		must(w.t, files.RemoveAll("data/state"))
	}
	if w.rng.IntN(4) == 0 {
		must(w.t, files.RemoveAll("data/blobs"))
		clear(w.blobs)
	}
	must(w.t, syncDir(files, "data"))
	w.open(files)
}

func (w *workload) backup() {
	var archive bytes.Buffer
	must(w.t, w.store.Backup(&archive))
	if !w.recover() {
		must(w.t, w.store.Close())
		w.open(unpack(w.t, archive.Bytes()))
	}
}

func (w *workload) query() Query {
	q := Query{From: event.Beginning, To: event.End, Descending: w.rng.IntN(2) == 0}
	for range w.rng.IntN(4) {
		pick(w.rng,
			func() { q.Name = w.name() }, func() { q.Source = w.source() }, func() { q.Reference = w.reference() },
			func() { q.ExternalID = w.id() }, func() { q.Tag = pick(w.rng, "late", "odd", "none") },
			func() { q.Status = new(event.Status(w.rng.IntN(event.Statuses))) },
			func() { q.From = w.past() }, func() { q.To = w.past() }, func() { q.After = w.rng.Uint64N(w.model.position + 2) },
		)()
	}
	return q
}

// compare holds every kind of reading against m.
func (w *workload) compare(m *model) {
	t, s := w.t, w.store
	position, arrival := s.Head()
	same(t, "Head", []any{position, arrival}, []any{m.position, m.arrival})
	sameRecords(t, "Records", collect(t, func(visit func(*Record) bool) error { return s.Records(0, visit) }), m.records)
	for range 12 {
		q := w.query()
		got := collect(t, func(visit func(*Record) bool) error { return s.Search(context.Background(), q, visit) })
		sameRecords(t, fmt.Sprintf("Search %+v", q), got, m.search(q))

		at := 1 + w.rng.Uint64N(m.position+1)
		got = collect(t, func(visit func(*Record) bool) error { return s.Caused(at, visit) })
		sameRecords(t, "Caused", got, slices.DeleteFunc(slices.Clone(m.records), func(r Record) bool { return r.Cause != at }))
		var want *Record
		if i := slices.IndexFunc(m.records, func(r Record) bool { return r.Position == at }); i >= 0 {
			want = &m.records[i]
		}
		r, err := s.Read(at)
		must(t, err)
		same(t, "Read", r, want)
	}
	var pairs []string
	must(t, s.Scan(nil, nil, false, collectPairs(&pairs)))
	same(t, "Scan", pairs, m.scan(nil, nil, false))
	for id, want := range w.blobs {
		var got [][]byte
		must(t, s.ReadBlob(id, func(chunk []byte) error { got = append(got, chunk); return nil }))
		same(t, "ReadBlob", got, want)
	}
	// As when a file is sent again.
	for _, list := range [][]Record{m.records, m.stubs} {
		from := w.rng.IntN(len(list) + 1)
		for _, r := range list[from:min(from+30, len(list))] {
			w.askOriginal(r.Name, r.Source, r.ExternalID)
		}
	}
}

func TestModel(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := &workload{t: t, rng: rand.New(rand.NewPCG(seed, 1)), model: model{values: map[string]string{}}, blobs: map[uint64][][]byte{}}
			w.open(vfs.NewCrashableMem())
			for range 250 {
				if w.recover() {
					w.compare(&w.model)
				}
				switch n := w.rng.IntN(100); {
				case n < 5 && seed%3 > 0:
					w.expire()
				case n >= 98:
					w.backup()
				case n >= 95:
					w.reopen()
				case n >= 90:
					w.checkpoint()
				case n >= 84:
					w.compare(&w.model)
				default:
					w.commit()
				}
			}
			w.compare(&w.model)
			must(t, w.store.Close())
			t.Log(w.crashes, "crashes")
		})
	}
}

func collectPairs(pairs *[]string) func(key, value []byte) bool {
	return func(key, value []byte) bool {
		*pairs = append(*pairs, string(key)+"="+string(value))
		return true
	}
}

func sameRecords(t *testing.T, what string, got, want []Record) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if !reflect.DeepEqual(&got[i], &want[i]) {
			t.Fatalf("%s: record %d is %+v, want %+v", what, i, got[i], want[i])
		}
	}
	same(t, what+": count", len(got), len(want))
}
