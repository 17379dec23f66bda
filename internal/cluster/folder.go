package cluster

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"

	"example.com/eddy/internal/store"
)

const (
	markerFile = "CLUSTER"
	markerText = "eddy cluster node, format %d\njournal %s\n"
	lockFile   = "LOCK"
	// copyDir is a data folder like a single machine's. newCopyDir becomes it once a snapshot is unpacked.
	copyDir    = "partition-0"
	newCopyDir = "partition-0.new"
)

// A folder holds a member's copy of the data.
type folder struct {
	dir  string
	log  *slog.Logger
	lock io.Closer
	// store is open unless the node has the copy, or there is none.
	store *store.Store
}

// claimFolder takes a folder that is empty, or holds a copy of this very journal.
func claimFolder(dir, journalID string, log *slog.Logger) (_ *folder, err error) {
	f, marker := &folder{dir: dir, log: log}, fmt.Sprintf(markerText, format, journalID)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	found, err := os.ReadFile(f.path(markerFile))
	foreign := slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return !slices.Contains([]string{lockFile, markerFile, "lost+found"}, e.Name())
	})
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case foreign && err != nil:
		return nil, fmt.Errorf("%s is not a cluster node's folder: choose an empty one; `eddy cluster import` moves one machine's data into a cluster", dir)
	case foreign && string(found) != marker:
		return nil, fmt.Errorf("%s is a copy of another cluster, or of topics that have since been deleted: check the brokers and the cluster's name; "+
			"if the topics are lost, run `eddy cluster import %s`; then give this node an empty folder", dir, f.path(copyDir))
	}
	if f.lock, err = vfs.Default.Lock(f.path(lockFile)); err != nil {
		return nil, fmt.Errorf("another server is using %s (%w); stop that one, or choose another folder", dir, err)
	}
	if !foreign {
		err = writeSynced(f.path(markerFile), marker)
	} else if f.hasCopy() {
		err = f.open()
	}
	if err != nil {
		return nil, errors.Join(err, f.lock.Close())
	}
	return f, nil
}

func writeSynced(path, text string) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Sync(), f.Close())
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) hasCopy() bool {
	_, err := os.Stat(f.path(copyDir))
	return err == nil
}

func (f *folder) open() (err error) {
	if f.store == nil {
		if f.store, err = store.Open(store.Options{Dir: f.path(copyDir), Log: f.log}); err != nil {
			return fatal{fmt.Errorf("%w; in a cluster it is only a copy: empty %s, and the node fetches another", err, f.dir)}
		}
	}
	return nil
}

func (f *folder) stamp() store.Stamp {
	if f.store == nil {
		return store.Stamp{}
	}
	return f.store.Stamp()
}

// release closes the store, so that the node can open the copy.
func (f *folder) release() error {
	s := f.store
	if f.store = nil; s == nil {
		return nil
	}
	if err := s.Close(); err != nil {
		return fatal{err}
	}
	return nil
}

// replace makes the unpacked snapshot the copy.
func (f *folder) replace() error {
	if err := f.release(); err != nil {
		return err
	}
	old := f.path(copyDir + ".old")
	err := os.RemoveAll(old)
	if err == nil && f.hasCopy() {
		err = os.Rename(f.path(copyDir), old)
	}
	if err == nil {
		err = errors.Join(os.Rename(f.path(newCopyDir), f.path(copyDir)), os.RemoveAll(old))
	}
	if err != nil {
		return fatal{err}
	}
	return f.open()
}

func (f *folder) close() error { return errors.Join(f.release(), f.lock.Close()) }
