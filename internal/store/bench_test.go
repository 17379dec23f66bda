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
	// One request, as it would be just after decoding.
	text            []byte
	ids, references []string
	bodies          [][]byte
	// working is the time in WarmIDs, Original and Append.
	working, committing time.Duration
}

func appendID(b []byte, n uint64) []byte {
	return strconv.AppendUint(strconv.AppendUint(b, mix(n, 1), 32), mix(n, 2), 32)
}

func appendReference(b []byte, n uint64) []byte {
	return strconv.AppendUint(append(b, "card-"...), mix(n, 3)%references, 10)
}

func (t *traffic) makeRequest(size uint64) {
	b := t.text[:0]
	t.ids, t.references, t.bodies = t.ids[:0], t.references[:0], t.bodies[:0]
	for n := t.events; n < t.events+size; n++ {
		start := len(b)
		b = append(b, `{"id":"`...)
		at := len(b)
		b = appendID(b, n)
		t.ids = append(t.ids, event.Text(b[at:]))
		b = append(b, `","customer":"`...)
		at = len(b)
		b = appendReference(b, n)
		t.references = append(t.references, event.Text(b[at:]))
		b = strconv.AppendUint(append(b, `","time":`...), 1_800_000_000_000+n, 10)
		b = strconv.AppendUint(append(b, `,"amount":`...), mix(n, 4)%100_000, 10)
		b = strconv.AppendUint(append(b, `,"currency":"EUR","channel":"store","terminal":`...), mix(n, 5)%1_000_000, 10)
		b = append(b, '}')
		t.bodies = append(t.bodies, b[start:])
	}
	t.text = b
}

// send commits n events.
func (t *traffic) send(b *testing.B, n uint64) {
	s, now := t.store, event.Time(t.events*1000)
	for ; n > 0; n -= min(n, requestSize) {
		t.makeRequest(min(n, requestSize))
		start := time.Now()
		s.WarmIDs(t.ids)
		for i, id := range t.ids {
			if s.Original("payment", "switch", id, now.Add(-event.Week)) != 0 {
				b.Fatal("a new id is taken for a duplicate")
			}
			t.events++
			t.position++
			r := Record{
				Position: t.position, Kind: Event, Arrival: now, Time: now, Name: "payment", Registered: true,
				Source: "switch", ExternalID: id, Reference: t.references[i], Body: t.bodies[i],
			}
			s.Append(&r)
			if t.events%10 < 3 {
				t.position++
				s.Append(&Record{Position: t.position, Kind: Event, Arrival: now, Time: now, Name: "trend", Cause: r.Position, Reference: r.Reference, Body: r.Body[50:90]})
			}
		}
		t.working += time.Since(start)
	}
	start := time.Now()
	must(b, s.Commit(t.position+1, now))
	t.committing += time.Since(start)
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
	t := &traffic{store: s}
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
		if s.Original("payment", "switch", string(appendID(nil, n%t.events)), -1) == 0 {
			b.Fatal("a duplicate is missed")
		}
	}
	run("Write", func(b *testing.B) {
		for unit, value := range fill() {
			b.ReportMetric(value, unit)
		}
	})
	run("SearchID", func(b *testing.B) {
		latency(b, func() {
			same(b, "found", find(b, Query{ExternalID: string(appendID(nil, rand.Uint64N(t.events)))}, 100), 1)
		})
	})
	run("SearchReference", func(b *testing.B) {
		latency(b, func() {
			find(b, Query{Reference: string(appendReference(nil, rand.Uint64N(t.events))), Descending: rand.IntN(2) == 0}, 100)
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
	run("CommitOneWhileHalfExpires", func(b *testing.B) {
		head, now := s.Head()
		var expiring sync.WaitGroup
		expiring.Go(func() {
			start := time.Now()
			removed, err := s.Expire(b.Context(), map[string]Rule{"payment": {now / 2, now / 4}, "trend": {now / 2, now / 2}}, head)
			if err != nil {
				b.Error(err)
			}
			b.Logf("%d records expired in %v", removed, time.Since(start))
		})
		latency(b, func() { t.send(b, 1) })
		expiring.Wait()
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
