package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	witnessFile = "SYNCED"
	// A slot is a file's name, how much of it is synced, the checksum of that, and its own checksum.
	slotBytes     = 64
	slotNameBytes = slotBytes - 16
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// witness is the file system of one Pebble. Pebble takes damage near the end of a log or
// anywhere in a manifest for a write that a crash tore, and drops the rest without a word.
// So after each sync of such a file the witness notes its length and checksum, and checks
// them before Pebble next opens. Notes are not synced: they may lag, but never lead.
//
// It also reports a failure to write a log as fatal, where Pebble would panic with its locks undone.
type witness struct {
	vfs.FS
	dir  string
	file vfs.File
	fail func(error)

	mu    sync.Mutex
	slots []string // The name in each slot, or "".
}

func openWitness(files vfs.FS, dir string, fail func(error)) (*witness, error) {
	w := &witness{FS: files, dir: dir, fail: fail}
	path := files.PathJoin(dir, witnessFile)
	notes, err := readFile(files, path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for slot := range slices.Chunk(notes, slotBytes) {
		name := ""
		if len(slot) == slotBytes && crc32.Checksum(slot[:slotBytes-4], castagnoli) == binary.LittleEndian.Uint32(slot[slotBytes-4:]) {
			name = string(bytes.TrimRight(slot[:slotNameBytes], "\x00"))
			size, sum := binary.LittleEndian.Uint64(slot[slotNameBytes:]), binary.LittleEndian.Uint32(slot[slotNameBytes+8:])
			if err := checkFile(files, files.PathJoin(dir, name), int64(size), sum); err != nil {
				return nil, err
			}
		}
		w.slots = append(w.slots, name)
	}
	w.file, err = files.OpenReadWrite(path, vfs.WriteCategoryUnspecified)
	return w, err
}

// checkFile checks that a file begins with size bytes of that checksum.
func checkFile(files vfs.FS, path string, size int64, sum uint32) error {
	f, err := files.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	hash := crc32.New(castagnoli)
	switch n, err := io.Copy(hash, io.LimitReader(f, size)); {
	case err != nil:
		return err
	case n < size:
		return damaged("%s has %d of the %d bytes that were written to it", path, n, size)
	case hash.Sum32() != sum:
		return damaged("%s has changed since it was written", path)
	}
	return nil
}

func isLog(name string) bool { return strings.HasSuffix(name, ".log") }

func (w *witness) watches(path string) bool {
	name := w.PathBase(path)
	return (isLog(name) || strings.HasPrefix(name, "MANIFEST-")) && path == w.PathJoin(w.dir, name)
}

// forget empties a file's slot for good, before the file goes.
func (w *witness) forget(path string) error {
	if !w.watches(path) {
		return nil
	}
	w.mu.Lock()
	slot := slices.Index(w.slots, w.PathBase(path))
	w.mu.Unlock()
	if slot < 0 {
		return nil
	}
	if _, err := w.file.WriteAt(make([]byte, slotBytes), int64(slot*slotBytes)); err != nil {
		return err
	}
	if err := w.file.SyncData(); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.slots[slot] = ""
	return nil
}

func (w *witness) watch(path string, create func() (vfs.File, error)) (vfs.File, error) {
	if !w.watches(path) {
		return create()
	}
	f := &watchedFile{witness: w, name: w.PathBase(path)}
	err := w.forget(path)
	if err == nil {
		f.File, err = create()
	}
	// Pebble names a new manifest in a marker file before it syncs the folder, so a
	// loss of power could keep the marker and lose the manifest.
	if err == nil && !isLog(f.name) {
		if err = syncDir(w.FS, w.dir); err != nil {
			_ = f.File.Close()
		}
	}
	if f.check(err) != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if f.slot = slices.Index(w.slots, ""); f.slot < 0 {
		f.slot, w.slots = len(w.slots), append(w.slots, "")
	}
	w.slots[f.slot] = f.name
	return f, nil
}

func (w *witness) Create(path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return w.watch(path, func() (vfs.File, error) { return w.FS.Create(path, category) })
}

func (w *witness) ReuseForWrite(old, path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return w.watch(path, func() (vfs.File, error) {
		if err := w.forget(old); err != nil {
			return nil, err
		}
		return w.FS.ReuseForWrite(old, path, category)
	})
}

func (w *witness) Remove(path string) error {
	if err := w.forget(path); err != nil {
		return err
	}
	return w.FS.Remove(path)
}

func (w *witness) OpenDir(path string) (vfs.File, error) {
	dir, err := w.FS.OpenDir(path)
	if err != nil || path != w.dir {
		return dir, err
	}
	return watchedDir{dir, w}, nil
}

func (w *witness) Unwrap() vfs.FS { return w.FS }

type watchedDir struct {
	vfs.File
	witness *witness
}

func (d watchedDir) Sync() error {
	if err := d.File.Sync(); err != nil {
		d.witness.fail(err)
	}
	return nil
}

// watchedFile is a log or manifest, which one goroutine at a time appends to.
type watchedFile struct {
	vfs.File
	witness *witness
	name    string
	slot    int
	size    uint64
	sum     uint32
	note    [slotBytes]byte
}

func (f *watchedFile) check(err error) error {
	if err != nil && isLog(f.name) {
		f.witness.fail(err)
	}
	return err
}

func (f *watchedFile) Write(p []byte) (int, error) {
	f.size, f.sum = f.size+uint64(len(p)), crc32.Update(f.sum, castagnoli, p)
	n, err := f.File.Write(p)
	return n, f.check(err)
}

func (f *watchedFile) Sync() error     { return f.noteSync(f.File.Sync()) }
func (f *watchedFile) SyncData() error { return f.noteSync(f.File.SyncData()) }
func (f *watchedFile) Close() error    { return f.check(f.File.Close()) }

func (f *watchedFile) SyncTo(length int64) (bool, error) {
	full, err := f.File.SyncTo(length)
	return full, f.check(err)
}

func (f *watchedFile) noteSync(err error) error {
	if err == nil {
		copy(f.note[:], f.name)
		binary.LittleEndian.PutUint64(f.note[slotNameBytes:], f.size)
		binary.LittleEndian.PutUint32(f.note[slotNameBytes+8:], f.sum)
		binary.LittleEndian.PutUint32(f.note[slotBytes-4:], crc32.Checksum(f.note[:slotBytes-4], castagnoli))
		_, err = f.witness.file.WriteAt(f.note[:], int64(f.slot*slotBytes))
	}
	return f.check(err)
}
