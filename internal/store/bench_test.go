package store

import (
	"flag"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"example.com/eddy/event"
)

var stored = flag.Uint64("stored", 3_000_000, "how many events BenchmarkStore stores")

const (
	references  = 100_000
	commitSize  = 4000
	requestSize = 1000
)

// traffic makes events of about 230 bytes with random ids, and 3 emitted events for every 10.
type traffic struct {
	store            *Store
	events, position uint64
	references       []string
	body             []byte
	ids              []string
	text             []byte
	// working is the time in WarmIDs, Original and Append.
	working, committing time.Duration
}

func newTraffic(s *Store) *traffic {
	t := &traffic{store: s, body: make([]byte, 150)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(t.body)
	for i := range references {
		t.references = append(t.references, "card-"+strconv.Itoa(i))
	}
	return t
}

// idsOf returns the ids of n events, which are good until the next call.
func (t *traffic) idsOf(first, n uint64) []string {
	t.ids, t.text = t.ids[:0], t.text[:0]
	for i := range n {
		start := len(t.text)
		t.text = strconv.AppendUint(strconv.AppendUint(t.text, mix(first+i, 1), 32), mix(first+i, 2), 32)
		t.ids = append(t.ids, event.Text(t.text[start:]))
	}
	return t.ids
}

func (t *traffic) send(b *testing.B, n uint64) {
	s, ids := t.store, t.idsOf(t.events, n)
	start := time.Now()
	now := event.Time(t.events * 1000)
	for request := range slices.Chunk(ids, requestSize) {
		s.WarmIDs(request)
		for _, id := range request {
			if s.Original("payment", "switch", id, now.Add(-event.Week)) != 0 {
				b.Fatal("a new id is taken for a duplicate")
			}
			t.events++
			t.position++
			r := Record{
				Position: t.position, Kind: Event, Arrival: now, Time: now, Name: "payment", Registered: true,
				Source: "switch", ExternalID: id, Reference: t.references[mix(t.events, 3)%references], Body: t.body,
			}
			s.Append(&r)
			if t.events%10 < 3 {
				t.position++
				s.Append(&Record{Position: t.position, Kind: Event, Arrival: now, Time: now, Name: "trend", Cause: r.Position, Reference: r.Reference, Body: t.body[:40]})
			}
		}
	}
	appended := time.Now()
	must(b, s.Commit(t.position+1, now))
	t.working, t.committing = t.working+appended.Sub(start), t.committing+time.Since(appended)
}

// latency times each call of f, and reports the median and the 99th percentile.
func latency(b *testing.B, f func()) {
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		f()
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
}

// BenchmarkStore fills a store on disk once, and then measures each use of it.
func BenchmarkStore(b *testing.B) {
	options := Options{Dir: b.TempDir()}
	s := mustOpen(b, options)
	defer func() { must(b, s.Close()) }()
	t := newTraffic(s)
	fill := sync.OnceValue(func() map[string]float64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for t.events < *stored {
			t.send(b, commitSize)
		}
		runtime.GC()
		runtime.ReadMemStats(&after)
		used, _, err := s.Disk()
		must(b, err)
		n := float64(t.events)
		return map[string]float64{
			"ns/op": float64(t.working+t.committing) / n, "append-ns/event": float64(t.working) / n, "commit-ns/event": float64(t.committing) / n,
			"allocs/event": float64(after.Mallocs-before.Mallocs) / n, "live-MiB": float64(after.HeapAlloc >> 20), "mapped-MiB": float64(after.Sys >> 20),
			"disk-B/event": float64(used) / n, "compacted-B/event": float64(s.journal.Metrics().Total().TableBytesCompacted) / n,
		}
	})
	run := func(name string, f func(b *testing.B)) { b.Run(name, func(b *testing.B) { fill(); f(b) }) }
	find := func(b *testing.B, q Query, limit int) (found int) {
		q.From, q.To = event.Beginning, event.End
		must(b, s.Search(b.Context(), q, func(*Record) bool { found++; return found < limit }))
		return found
	}
	ask := func(b *testing.B, n uint64) {
		if s.Original("payment", "switch", t.idsOf(n%t.events, 1)[0], -1) == 0 {
			b.Fatal("a duplicate is missed")
		}
	}
	run("Write", func(b *testing.B) {
		for unit, value := range fill() {
			b.ReportMetric(value, unit)
		}
	})
	run("SearchID", func(b *testing.B) {
		latency(b, func() { same(b, "found", find(b, Query{ExternalID: t.idsOf(rand.Uint64N(t.events), 1)[0]}, 100), 1) })
	})
	run("SearchReference", func(b *testing.B) {
		latency(b, func() {
			find(b, Query{Reference: t.references[rand.IntN(references)], Descending: rand.IntN(2) == 0}, 100)
		})
	})
	run("SearchAbsentStatus", func(b *testing.B) {
		latency(b, func() { same(b, "found", find(b, Query{Name: "payment", Status: new(event.Rejected)}, 100), 0) })
	})
	run("DuplicatesInOrder", func(b *testing.B) {
		for n := uint64(0); b.Loop(); n++ {
			ask(b, n)
		}
	})
	run("DuplicatesAtRandom", func(b *testing.B) {
		for b.Loop() {
			ask(b, rand.Uint64())
		}
	})
	run("Records", func(b *testing.B) {
		for more := true; more; {
			must(b, s.Records(0, func(*Record) bool { more = b.Loop(); return more }))
		}
	})
	run("CommitOne", func(b *testing.B) { latency(b, func() { t.send(b, 1) }) })
	run("OpenAfterKill", func(b *testing.B) {
		// The worst moment is when the open segment is nearly full.
		for t.position&offsetMask < offsetMask-2*commitSize {
			t.send(b, commitSize)
		}
		time.Sleep(time.Second) // For Pebble to finish moving files.
		for b.Loop() {
			b.StopTimer()
			killed := Options{Dir: b.TempDir()}
			must(b, copyFolder(options.Dir, killed.Dir))
			b.StartTimer()
			reopened := mustOpen(b, killed)
			b.StopTimer()
			must(b, reopened.Close())
			b.StartTimer()
		}
	})
	run("Backup", func(b *testing.B) {
		for b.Loop() {
			must(b, s.Backup(io.Discard))
		}
	})
}

// copyFolder leaves in to what a kill would leave in from.
func copyFolder(from, to string) error {
	return filepath.WalkDir(from, func(path string, entry os.DirEntry, err error) error {
		target := to + path[len(from):]
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(target, folderMode)
		case filepath.Ext(path) == ".sst":
			return os.Link(path, target)
		}
		return vfs.Copy(vfs.Default, path, target)
	})
}

func BenchmarkOpenSmall(b *testing.B) {
	for b.Loop() {
		s := mustOpen(b, small(vfs.NewMem()))
		must(b, add(s, 1))
		must(b, s.Close())
	}
}
