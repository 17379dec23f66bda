package store

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"example.com/eddy/event"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func says(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got error %v, want one that says %q", err, words)
	}
}

func small(files vfs.FS) Options {
	return Options{FS: files, Dir: "data", Small: true, Log: slog.New(slog.DiscardHandler), Fatal: func(err error) { panic(err) }}
}

func mustOpen(t testing.TB, options Options) *Store {
	t.Helper()
	s, err := Open(options)
	must(t, err)
	return s
}

func collect(t testing.TB, read func(visit func(*Record) bool) error) (records []Record) {
	t.Helper()
	must(t, read(func(r *Record) bool { records = append(records, *r); return true }))
	return records
}

func writeFile(t testing.TB, files vfs.FS, path string, content []byte) {
	t.Helper()
	must(t, makeDir(files, files.PathDir(path)))
	f, err := files.Create(path, vfs.WriteCategoryUnspecified)
	must(t, err)
	_, err = f.Write(bytes.Clone(content))
	must(t, errors.Join(err, f.Sync(), f.Close(), syncDir(files, files.PathDir(path))))
}

// unpack does as tar does, keeping what it got of an archive that is cut short.
func unpack(t testing.TB, archive []byte) *vfs.MemFS {
	files := vfs.NewCrashableMem()
	for in := tar.NewReader(bytes.NewReader(archive)); ; {
		header, err := in.Next()
		if err != nil {
			return files
		}
		if content, _ := io.ReadAll(in); header.Typeflag != tar.TypeDir {
			writeFile(t, files, "data/"+header.Name, content)
		}
	}
}

// payment is the record that add puts at a position.
func payment(position uint64) Record {
	return Record{
		Position: position, Kind: Event, Arrival: event.Time(position), Time: event.Time(position), Name: "payment", Registered: true,
		ExternalID: fmt.Sprint("id", position), Reference: fmt.Sprint("card", position%7), Body: fmt.Appendf(nil, "%060d", position),
	}
}

// add commits n more payments, and their count under the key "count".
func add(s *Store, n uint64) error {
	head, _ := s.Head()
	for position := head + 1; position <= head+n; position++ {
		r := payment(position)
		if original := s.Original(r.Name, "", r.ExternalID, r.Arrival-500); original != 0 {
			return fmt.Errorf("%d is taken for a duplicate of %d", position, original)
		}
		s.Append(&r)
	}
	s.Tx().Set([]byte("count"), fmt.Append(nil, head+n))
	return s.Commit(head+n, event.Time(head+n))
}

var errWrong = errors.New("wrong answer")

// audit reads all that add wrote in every way. It fails with errWrong unless at least n are there.
func audit(s *Store, n uint64) error {
	head, _ := s.Head()
	count, err := s.Get([]byte("count"))
	var read, found, originals uint64
	err = errors.Join(err, s.Records(0, func(r *Record) bool {
		if reflect.DeepEqual(*r, payment(read+1)) {
			read++
		}
		return true
	}))
	for card := range 7 {
		q := Query{Reference: fmt.Sprint("card", card), Name: "payment", From: 1, To: event.End}
		err = errors.Join(err, s.Search(context.Background(), q, func(*Record) bool { found++; return true }))
	}
	for position := uint64(1); position <= head; position++ {
		if s.Original("payment", "", fmt.Sprint("id", position), event.Beginning) == position {
			originals++
		}
	}
	if err = errors.Join(err, s.Commit(head, event.Time(head))); err != nil {
		return err
	}
	if head < n || read != head || found != head || originals != head || head > 0 && string(count) != fmt.Sprint(head) {
		return fmt.Errorf("%w: of %d, head %d, count %s, read %d, found %d, originals %d", errWrong, n, head, count, read, found, originals)
	}
	return nil
}

func TestFolderOnDisk(t *testing.T) {
	options := small(nil)
	options.Dir, options.Small = filepath.Join(t.TempDir(), "new", "data"), false
	s := mustOpen(t, options)
	must(t, add(s, 1000))
	other := options
	other.Dir += "/../data"
	_, err := Open(other)
	says(t, err, "another server is using it")
	used, free, err := s.Disk()
	must(t, err)
	same(t, "disk figures", used > 0 && free > 0, true)
	must(t, s.Close())
	same(t, "after Close", s.Records(0, nil), ErrClosed)

	if info, err := os.Stat(options.Dir); runtime.GOOS != "windows" {
		must(t, err)
		same(t, "mode", info.Mode().Perm(), 0o700)
	}
	options.Small = true
	s = mustOpen(t, options)
	must(t, audit(s, 1000))
	must(t, s.Close())
}

func TestOpenRefuses(t *testing.T) {
	files := vfs.NewCrashableMem()
	s := mustOpen(t, small(files))
	must(t, add(s, 10))
	early := files.CrashClone(vfs.CrashCloneCfg{})
	must(t, add(s, 1000))
	_, err := s.Expire(t.Context(), map[string]Rule{"payment": {600, 600}}, 1000)
	must(t, errors.Join(err, s.Close()))

	remove := func(paths ...string) func(vfs.FS) {
		return func(files vfs.FS) {
			for _, path := range paths {
				must(t, files.RemoveAll("data/"+path))
			}
		}
	}
	rewind := func(lost ...string) func(vfs.FS) {
		return func(files vfs.FS) {
			remove(append(lost, journalDir)...)(files)
			_, err := vfs.Clone(early, files, "data/journal", "data/journal")
			must(t, err)
		}
	}
	for words, change := range map[string]func(vfs.FS){
		"use a newer Eddy":          func(files vfs.FS) { writeFile(t, files, "data/FORMAT", []byte("eddy data folder, format 2\n")) },
		"FORMAT cannot be read":     func(files vfs.FS) { writeFile(t, files, "data/FORMAT", nil) },
		"FORMAT is missing":         remove(FormatFile),
		"opening journal":           remove(journalDir),
		"no longer has the changes": remove(stateDir),
		"is not Eddy's":             func(files vfs.FS) { must(t, files.RemoveAll("data")); writeFile(t, files, "data/notes.txt", nil) },
		"but the state has":         rewind(),
		"but the index goes past":   rewind(stateDir),
	} {
		changed := files.CrashClone(vfs.CrashCloneCfg{})
		change(changed)
		_, err := Open(small(changed))
		says(t, err, words)
	}
}

func TestCommitRefusesDisorder(t *testing.T) {
	for _, c := range []struct{ position, cause, commit uint64 }{{5, 0, 9}, {6, 7, 9}, {7, 0, 6}} {
		files := vfs.NewMem()
		s := mustOpen(t, small(files))
		must(t, add(s, 5))
		s.Append(&Record{Position: c.position, Cause: c.cause})
		says(t, s.Commit(c.commit, 9), "cannot follow position")
		must(t, s.Close())
		s = mustOpen(t, small(files))
		must(t, errors.Join(audit(s, 5), s.Close()))
	}
}

func TestBlobs(t *testing.T) {
	files := vfs.NewCrashableMem()
	s := mustOpen(t, small(files))
	ignore := func([]byte) error { return nil }
	unwanted, err := s.NewBlob().Finish()
	must(t, err)
	partial := s.NewBlob()
	must(t, partial.Write([]byte("first")))
	must(t, s.KeepBlobs(nil))
	says(t, s.ReadBlob(unwanted, ignore), "there is no blob")
	crashed := files.CrashClone(vfs.CrashCloneCfg{})
	id, err := partial.Finish()
	must(t, errors.Join(err, s.ReadBlob(id, ignore), add(s, 1), s.Close()))

	s = mustOpen(t, small(crashed))
	says(t, s.ReadBlob(id, ignore), "there is no blob")
	must(t, s.Close())

	must(t, files.RemoveAll("data/blobs"))
	s = mustOpen(t, small(files))
	next, err := s.NewBlob().Finish()
	must(t, errors.Join(err, s.Close()))
	same(t, "ids rise after the blobs are lost", next > id, true)
}

func TestBackupCutShort(t *testing.T) {
	s := mustOpen(t, small(vfs.NewMem()))
	must(t, add(s, 600))
	var archive bytes.Buffer
	must(t, errors.Join(s.Backup(&archive), s.Close()))
	// A tar ends in padding, which holds nothing.
	whole := len(bytes.TrimRight(archive.Bytes(), "\x00"))
	for size := whole - 1; size >= 512; size -= 509 {
		_, err := Open(small(unpack(t, archive.Bytes()[:size])))
		says(t, err, "cut short")
	}
	// Inside each file, since the padding between them holds nothing either.
	rest := bytes.NewReader(archive.Bytes())
	for entries := tar.NewReader(rest); ; {
		entry, err := entries.Next()
		must(t, err)
		if entry.Name == backupEndFile {
			break
		}
		if entry.Size > 0 {
			changed := bytes.Clone(archive.Bytes())
			changed[len(changed)-rest.Len()+int(entry.Size/2)] ^= 1
			_, err := Open(small(unpack(t, changed)))
			says(t, err, "damaged")
		}
	}
}

func TestReadersBesideTheWriter(t *testing.T) {
	s := mustOpen(t, small(vfs.NewMem()))
	var done atomic.Bool
	var readers sync.WaitGroup
	repeat := func(read func(head uint64) error) {
		readers.Go(func() {
			for !done.Load() {
				head, _ := s.Head()
				if err := read(head); err != nil {
					t.Error(err)
					return
				}
				runtime.Gosched()
			}
		})
	}
	// Retention leaves stubs, so that it rewrites the index under the others.
	var expiredTo atomic.Uint64
	repeat(func(head uint64) error {
		expiredTo.Store(head / 2)
		_, err := s.Expire(t.Context(), map[string]Rule{"payment": {event.Time(head / 2), event.Beginning}}, head)
		return err
	})
	repeat(func(head uint64) error {
		var oldest, newest, n uint64
		err := s.Search(t.Context(), Query{Name: "payment", From: event.Beginning, To: event.End}, func(r *Record) bool {
			if n++; n == 1 {
				oldest = r.Position
			}
			newest = r.Position
			return true
		})
		if n > 0 && (newest < head || newest%20 != 0 || n != newest-oldest+1 || oldest > expiredTo.Load()+1) {
			return fmt.Errorf("at head %d a search saw %d records from %d to %d", head, n, oldest, newest)
		}
		return err
	})
	repeat(func(head uint64) error {
		var archive bytes.Buffer
		if err := s.Backup(&archive); err != nil {
			return err
		}
		restored, err := Open(small(unpack(t, archive.Bytes())))
		if err != nil {
			return err
		}
		position, _ := restored.Head()
		count, err := restored.Get([]byte("count"))
		if position < head || position > 0 && string(count) != fmt.Sprint(position) {
			err = fmt.Errorf("a backup at head %d has head %d and count %s", head, position, count)
		}
		return errors.Join(err, restored.Close())
	})
	for i := range uint64(300) {
		must(t, add(s, 20))
		for position := i; position < 20*i; position += 37 {
			same(t, "Original", s.Original("payment", "", fmt.Sprint("id", position), event.Beginning), position)
		}
	}
	done.Store(true)
	readers.Wait()
	must(t, s.Close())
}

func TestRetentionLevelsOff(t *testing.T) {
	files := vfs.NewMem()
	var sizes []int
	for range 8 {
		s := mustOpen(t, small(files))
		for range 50 {
			must(t, add(s, 40))
		}
		head, now := s.Head()
		_, err := s.Expire(t.Context(), map[string]Rule{"payment": {now - 500, now - 1000}}, head)
		must(t, err)
		var archive bytes.Buffer
		must(t, s.Backup(&archive))
		sizes = append(sizes, archive.Len())
		same(t, "segments are dropped", len(s.current().full) <= 5, true)
		must(t, s.Close())
	}
	if sizes[7] > 2*sizes[1] {
		t.Fatalf("the store keeps growing: %v", sizes)
	}
}

// Terminals that each count from 1 share their ids, and so their home lines in every table.
func TestSendersWhoCountAlike(t *testing.T) {
	s := mustOpen(t, small(vfs.NewMem()))
	const terminals = 3000
	for again := range uint64(2) {
		for position := uint64(1); position <= terminals; position++ {
			r := Record{Position: position, Kind: Event, Registered: true, Source: fmt.Sprint(position), ExternalID: "1"}
			same(t, "Original", s.Original("", r.Source, "1", event.Beginning), again*position)
			if again == 0 {
				s.Append(&r)
				must(t, s.Commit(position, 0))
			}
		}
	}
	must(t, s.Close())
}

func TestFiltersFollowWhatIsAsked(t *testing.T) {
	options := small(vfs.NewMem())
	options.FilterBytes = 16 << 10
	s := mustOpen(t, options)
	for range 100 {
		must(t, add(s, 100))
	}
	must(t, s.Close())
	// With the store closed, the test takes the place of its background work.
	s.closing.Store(false)
	var err error
	s.blobs, err = s.openDatabase(blobsDir, false)
	must(t, err)
	keeper := filterKeeper{store: s}
	covered := func(reach int64) (segments int) {
		s.reach.Store(reach)
		for more := true; more; {
			more = keeper.step(s.view)
		}
		size := 0
		for _, f := range s.filters {
			segments, size = segments+len(f.members), size+f.bytes()
		}
		same(t, "within the limit", size <= options.FilterBytes, true)
		same(t, "the newest is covered", (*s.plan.Load())[0].filter != nil, true)
		return segments
	}
	same(t, "a long reach fills the memory", covered(1e6) >= 12, true)
	same(t, "a short reach frees it", covered(300) <= 8, true)
	must(t, s.blobs.close())
}
