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
	"strconv"

	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sync/errgroup"

	"example.com/eddy/internal/store"
)

const (
	markerFile = "CLUSTER"
	markerText = "eddy cluster node, format %d\njournal %s\npartitions %d\n"
	lockFile   = "LOCK"
	copyPrefix = "partition-"
	// A snapshot is unpacked beside its copy, and a copy is moved aside before it is deleted.
	newSuffix, oldSuffix = ".new", ".old"
)

// A marker says which cluster a folder belongs to.
type marker struct {
	format     int
	journalID  string
	partitions int
}

// readMarker leaves zero what a damaged one lacks.
func readMarker(dir string) (m marker, err error) {
	text, err := os.ReadFile(filepath.Join(dir, markerFile))
	_, _ = fmt.Sscanf(string(text), markerText, &m.format, &m.journalID, &m.partitions)
	return m, err
}

func (m marker) write(dir string) error {
	f, err := os.Create(filepath.Join(dir, markerFile))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, markerText, m.format, m.journalID, m.partitions)
	return errors.Join(err, f.Sync(), f.Close())
}

// A folder holds a member's copies of partitions.
type folder struct {
	lock   io.Closer
	copies []*localCopy // By partition, whether they exist or not.
}

// inspectFolder refuses one that has something, and is no node's. It reports whether it has been used, and for what.
func inspectFolder(dir string) (found marker, used bool, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return found, false, err
	}
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return !slices.Contains([]string{lockFile, markerFile, "lost+found"}, e.Name())
	}) {
		return found, false, nil
	}
	if found, err = readMarker(dir); errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s is not a cluster node's folder: choose an empty one; `eddy cluster import` moves one machine's data into a cluster", dir)
	}
	return found, true, err
}

// claimFolder takes a folder that is empty, or holds copies of this very journal.
func claimFolder(dir string, want marker, log *slog.Logger) (*folder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	found, used, err := inspectFolder(dir)
	switch {
	case err != nil:
		return nil, err
	case used && found.journalID == want.journalID && found.partitions != want.partitions:
		return nil, fmt.Errorf("%s is of a cluster with %d partitions, and its topics now have %d, which would part events from their state: "+
			"gather the partitions' folders from the nodes into one, and run `eddy cluster import` on that with another cluster name", dir, found.partitions, want.partitions)
	case used && found != want:
		return nil, fmt.Errorf("%s is a copy of another cluster, or of topics that have since been deleted: check the brokers and the cluster's name; "+
			"if the topics are lost, gather the newest folder of each partition from the nodes into one, and run `eddy cluster import` on that; "+
			"then give this node an empty folder", dir)
	}
	f := &folder{}
	if f.lock, err = vfs.Default.Lock(filepath.Join(dir, lockFile)); err != nil {
		return nil, fmt.Errorf("another server is using %s (%w); stop that one, or choose another folder", dir, err)
	}
	var opening errgroup.Group
	if !used {
		opening.Go(func() error { return want.write(dir) })
	}
	for p := range want.partitions {
		c := &localCopy{dir: copyDir(dir, p), log: log.With("partition", p)}
		f.copies = append(f.copies, c)
		opening.Go(func() error {
			if err := c.tidy(); err != nil || !c.exists() {
				return err
			}
			return c.open()
		})
	}
	if err := opening.Wait(); err != nil {
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

func (f *folder) close() error {
	var closing errgroup.Group
	for _, c := range f.copies {
		closing.Go(c.release)
	}
	return errors.Join(closing.Wait(), f.lock.Close())
}

func copyDir(dir string, partition int) string {
	return filepath.Join(dir, copyPrefix+strconv.Itoa(partition))
}

// A localCopy is one partition's data, in a folder like a single machine's.
type localCopy struct {
	dir string
	log *slog.Logger
	// store is open unless the node has the copy, or there is none.
	store *store.Store
}

func (c *localCopy) exists() bool {
	_, err := os.Stat(c.dir)
	return err == nil
}

func (c *localCopy) open() (err error) {
	if c.store == nil {
		if c.store, err = store.Open(store.Options{Dir: c.dir, Log: c.log}); err != nil {
			return fatal{fmt.Errorf("%w; in a cluster it is only a copy: delete %s, and the node fetches another", err, c.dir)}
		}
	}
	return nil
}

func (c *localCopy) stamp() store.Stamp {
	if c.store == nil {
		return store.Stamp{}
	}
	return c.store.Stamp()
}

// release closes the store, so that the node can open the copy.
func (c *localCopy) release() error {
	s := c.store
	if c.store = nil; s == nil {
		return nil
	}
	return asFatal(s.Close())
}

// tidy deletes what a replacement or a removal has left.
func (c *localCopy) tidy() error {
	return asFatal(errors.Join(os.RemoveAll(c.dir+oldSuffix), os.RemoveAll(c.dir+newSuffix)))
}

// setAside ends the copy in one step, so that a crash leaves no part of it.
func (c *localCopy) setAside() error {
	if err := c.release(); err != nil || !c.exists() {
		return err
	}
	return asFatal(os.Rename(c.dir, c.dir+oldSuffix))
}

func (c *localCopy) remove() error {
	if err := c.setAside(); err != nil {
		return err
	}
	return c.tidy()
}

// replace makes the unpacked snapshot the copy.
func (c *localCopy) replace() error {
	if err := c.setAside(); err != nil {
		return err
	}
	if err := errors.Join(os.Rename(c.dir+newSuffix, c.dir), c.tidy()); err != nil {
		return fatal{err}
	}
	return c.open()
}

func asFatal(err error) error {
	if err != nil {
		return fatal{err}
	}
	return nil
}
