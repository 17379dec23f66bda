package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// attempt runs f on a store as a process would: until it returns, or until a failure is fatal.
func attempt(files vfs.FS, f func(*Store) error) error {
	ended := make(chan error, 1)
	end := func(err error) {
		select {
		case ended <- err:
		default:
		}
	}
	options := small(files)
	options.Fatal = func(err error) {
		end(err)
		select {}
	}
	go func() {
		s, err := Open(options)
		if err == nil {
			err = errors.Join(f(s), s.Close())
		}
		end(err)
	}()
	return <-ended
}

func TestFullDisk(t *testing.T) {
	for room := int64(0); room < 1500; room += 1 + room/12 {
		files := vfs.NewCrashableMem()
		var writes atomic.Int64
		var acknowledged atomic.Uint64
		err := attempt(errorfs.Wrap(files, errorfs.InjectorFunc(func(op errorfs.Op) error {
			needsRoom := []errorfs.OpKind{errorfs.OpCreate, errorfs.OpMkdirAll, errorfs.OpFileWrite, errorfs.OpFileSync, errorfs.OpFileSyncData}
			if slices.Contains(needsRoom, op.Kind) && writes.Add(1) > room {
				return syscall.ENOSPC
			}
			return nil
		})), func(s *Store) error {
			for {
				if err := add(s, 30); err != nil {
					return err
				}
				acknowledged.Add(30)
			}
		})
		says(t, err, "the disk is full")
		n := acknowledged.Load()
		for _, percent := range []int{0, 100} {
			left := files.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: percent, RNG: rand.New(rand.NewPCG(1, 1))})
			if err := attempt(left, func(s *Store) error { return audit(s, n) }); err != nil {
				t.Fatalf("after %d writes: %v", room, err)
			}
		}
	}
}

// Whatever happens to any one file, the store gives an error or all of its data.
func TestDamagedFiles(t *testing.T) {
	const events = 1190
	rng := rand.New(rand.NewPCG(1, 2))
	everything := vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rng}
	files := vfs.NewCrashableMem()
	s := mustOpen(t, small(files))
	for range events / 10 {
		must(t, add(s, 10))
	}
	killed := files.CrashClone(everything)
	must(t, s.Close())

	harms := map[string]func([]byte) []byte{
		"flipped":        func(b []byte) []byte { b[rng.IntN(len(b))] ^= 1 << rng.IntN(8); return b },
		"flipped at end": func(b []byte) []byte { b[len(b)-1-rng.IntN(min(len(b), 30))] ^= 4; return b },
		"cut":            func(b []byte) []byte { return b[:rng.IntN(len(b))] },
		"emptied":        func(b []byte) []byte { return b[:0] },
		"removed":        nil,
	}
	outcomes := map[bool]int{}
	for _, image := range []*vfs.MemFS{killed, files} {
		for _, dir := range []string{"data/journal/", "data/state/", "data/blobs/"} {
			names, err := image.List(dir)
			must(t, err)
			for _, name := range names {
				content, err := readFile(image, dir+name)
				must(t, err)
				for how, harm := range harms {
					harmed := image.CrashClone(everything)
					if must(t, harmed.Remove(dir+name)); harm != nil {
						if len(content) == 0 {
							continue
						}
						writeFile(t, harmed, dir+name, harm(bytes.Clone(content)))
					}
					err := attempt(harmed, func(s *Store) error { return audit(s, events) })
					if err != nil && !errors.Is(err, ErrDamaged) {
						t.Errorf("%s%s %s: %v", dir, name, how, err)
					}
					outcomes[err == nil]++
				}
			}
		}
	}
	same(t, fmt.Sprint("both outcomes occur in ", outcomes), len(outcomes), 2)
}

func FuzzPage(f *testing.F) {
	r := payment(7)
	f.Add(appendStub(appendRecord(nil, &r, 0), &r))
	f.Add(appendRecord(nil, &Record{Position: 9, Kind: Event + 1, Cause: 7, Tags: []string{"late", ""}}, 0))
	f.Fuzz(func(t *testing.T, page []byte) {
		_, _ = skipTo(page, 8)
		for len(page) > 0 {
			var e encoded
			var r, again Record
			var err error
			if e, page, err = cutRecord(page); err != nil || e.decode(&r) != nil {
				return
			}
			must(t, encoded(appendRecord(nil, &r, 0)).decode(&again))
			same(t, "written and read again", again, r)
		}
	})
}

// unlocked takes no file locks: Pebble's MemFS deadlocks if it is cloned in the middle of taking one.
type unlocked struct{ vfs.FS }

func (unlocked) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

// The power goes before each write of a first start and of a second, with some unsynced data kept.
func TestPowerLossDuringOpen(t *testing.T) {
	files := vfs.NewCrashableMem()
	config := vfs.CrashCloneCfg{UnsyncedDataPercent: 50, RNG: rand.New(rand.NewPCG(3, 4))}
	var mu sync.Mutex
	var acknowledged uint64
	images := map[*vfs.MemFS]uint64{}
	watched := errorfs.Wrap(files, errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			images[files.CrashClone(config)] = acknowledged
			images[files.CrashClone(config)] = acknowledged
		}
		return nil
	}))
	for range 2 {
		s := mustOpen(t, small(unlocked{watched}))
		must(t, add(s, 3))
		mu.Lock()
		acknowledged += 3
		mu.Unlock()
		must(t, s.Close())
	}
	for image, n := range images {
		must(t, attempt(image, func(s *Store) error { return audit(s, n) }))
	}
}
