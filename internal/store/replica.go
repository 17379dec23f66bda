package store

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/batchrepr"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

// Replica is where a store's commits and blobs are kept before they count, so that another store can be made the same.
type Replica interface {
	// Commit returns once an entry for [Store.Apply] is durable. The entry is lent.
	Commit(stamp Stamp, entry []byte) error
	// PutBlob returns once the chunks that read visits are durable. They are for [Store.CopyBlob].
	PutBlob(id uint64, read func(visit func(chunk []byte) error) error) error
	// KeepBlobs lets go of the others that have been put.
	KeepBlobs(ids []uint64)
}

// Stamp tells one commit from any other. They are numbered from 1.
type Stamp struct {
	Number, Position uint64
	Arrival          event.Time
}

func (c commit) stamp() Stamp { return Stamp{c.number, c.position, c.arrival} }

// Stamp returns that of the last commit, or zeros.
func (s *Store) Stamp() Stamp { return s.current().head.stamp() }

// StampOf returns that of the commit which has a number and is not past a position, or zeros. Retention removes old ones.
func (s *Store) StampOf(number, position uint64) (stamp Stamp, err error) {
	err = s.use(func() error {
		it, err := s.journal.NewIter(nil)
		if err != nil {
			return s.describe(err)
		}
		defer it.Close()
		for found := it.SeekLT(pageKey(position + 1)); found; found = it.Prev() {
			if len(it.Key()) != commitKeyBytes {
				continue
			}
			c, _, err := decodeCommit(it.Key(), it.Value())
			if err == nil && c.number == number {
				stamp = c.stamp()
			}
			if err != nil || c.number <= number {
				return s.describe(err)
			}
		}
		return s.describe(it.Error())
	})
	return stamp, err
}

// ErrDiverged says that an entry follows a commit other than the store's last.
var ErrDiverged = errors.New("it does not follow the last commit that is stored here")

// An entry is the format's version, the mark of the commit before, what retention
// has done since that one, and the batch that is written to the journal.
func (s *Store) replicate(c commit, batch []byte) error {
	w := &s.writer
	entry := wire.AppendBytes(wire.AppendUint(w.entry[:0], formatVersion), w.head.mark())
	var swept []byte
	if sweep := s.swept.Swap(nil); sweep != nil {
		swept = *sweep
	}
	entry = append(wire.AppendBytes(entry, swept), batch...)
	if w.entry = entry; cap(entry) > maxIdleBytes {
		w.entry = nil
	}
	return s.options.Replica.Commit(c.stamp(), entry)
}

// noteSweep has the next entry make other stores remove what this one has.
func (s *Store) noteSweep(rules map[string]Rule, upTo uint64) {
	b := wire.AppendUint(nil, upTo)
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		b = wire.AppendTime(wire.AppendTime(wire.AppendBytes(b, name), rules[name].KeepAfter), rules[name].RememberAfter)
	}
	s.swept.Store(&b)
}

// Apply makes the commit that another store has given its replica. It is for the writer, with nothing uncommitted.
func (s *Store) Apply(ctx context.Context, entry []byte) error {
	r := wire.NewReader(entry)
	if version := r.Uint(); version != formatVersion {
		return fmt.Errorf("it has format %d and this Eddy reads format %d; use a newer Eddy", version, formatVersion)
	}
	before, swept := r.Bytes(), wire.NewReader(r.Bytes())
	if r.Err() != nil {
		return r.Err()
	} else if string(before) != string(s.writer.head.mark()) {
		return ErrDiverged
	}
	if err := s.applyBatch(entry[r.Offset():]); err != nil || !swept.More() {
		return err
	}
	upTo, rules := swept.Uint(), map[string]Rule{}
	for swept.More() {
		name := swept.Str()
		rules[name] = Rule{swept.Time(), swept.Time()}
	}
	if swept.Err() != nil {
		return swept.Err()
	}
	_, err := s.Expire(ctx, rules, upTo)
	return err
}

func (s *Store) applyBatch(batch []byte) error {
	var page []byte
	for entries := batchrepr.Read(batch); ; {
		_, key, value, more, err := entries.Next()
		switch {
		case err != nil || !more:
			return errors.Join(wire.ErrDamaged, err)
		case len(key) != pageKeyBytes:
			return s.applyCommit(key, value)
		}
		if page, err = unpackPage(page, value); err != nil {
			return err
		}
		if err := s.appendPage(page); err != nil {
			return err
		}
	}
}

func (s *Store) appendPage(page []byte) (err error) {
	var r Record
	for one := encoded(nil); len(page) > 0; s.Append(&r) {
		if one, page, err = cutRecord(page); err != nil {
			return err
		}
		if err := one.decode(&r); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) applyCommit(key, value []byte) error {
	c, changes, err := decodeCommit(key, value)
	if err == nil && len(changes) > 0 {
		var batch pebble.Batch
		if err = batch.SetRepr(changes); err == nil {
			err = s.writer.tx.batch.Apply(&batch, nil)
		}
	}
	if err != nil {
		return err
	}
	return s.Commit(c.position, c.arrival)
}

// Blobs returns the ids of those that nobody is writing, whole or not.
func (s *Store) Blobs() []uint64 {
	s.catalog.mu.Lock()
	defer s.catalog.mu.Unlock()
	return slices.Clone(s.catalog.idle)
}

// HasBlob reports whether a blob is there whole.
func (s *Store) HasBlob(id uint64) (has bool, err error) {
	err = s.use(func() error {
		trailer, err := get(s.blobs, blobKey(id, partTrailer, 0))
		has = trailer != nil
		return s.describe(err)
	})
	return has, err
}

// CopyBlob is [Store.NewBlob] for one that another store has put, and that this one lacks.
func (s *Store) CopyBlob(id uint64) *BlobWriter { return &BlobWriter{store: s, id: id} }

// Unpack writes a backup's files into a folder that it makes. [Open] checks them.
func Unpack(backup io.Reader, dir string) error {
	if err := os.MkdirAll(dir, folderMode); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for entries := tar.NewReader(backup); ; {
		entry, err := entries.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case entry.Typeflag == tar.TypeDir:
			err = root.MkdirAll(entry.Name, folderMode)
		default:
			var f *os.File
			if f, err = root.OpenFile(entry.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
				_, err = io.Copy(f, entries) //nolint:gosec // It is as large as the data is.
				err = errors.Join(err, f.Close())
			}
		}
		if err != nil {
			return err
		}
	}
}
