// Package store keeps a node's journal, indexes, state and checkpoints.
package store

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/cockroachdb/pebble/v2/vfs"

	"example.com/eddy/event"
)

type Options struct {
	FS    vfs.FS
	Dir   string
	Log   *slog.Logger
	Fatal func(error)
	Small bool
}
type Store struct{}
type Tx struct{}
type BlobWriter struct{}

var errUnbuilt = errors.ErrUnsupported

func Open(Options) (*Store, error)                                                   { return nil, errUnbuilt }
func (s *Store) Close() error                                                        { return errUnbuilt }
func (s *Store) Append(r *Record)                                                    {}
func (s *Store) Original(name, source, externalID string, since event.Time) uint64   { return 0 }
func (s *Store) WarmIDs(externalIDs []string)                                        {}
func (s *Store) Tx() *Tx                                                             { return nil }
func (t *Tx) Get(key []byte) []byte                                                  { return nil }
func (t *Tx) Set(key, value []byte)                                                  {}
func (t *Tx) Delete(key []byte)                                                      {}
func (t *Tx) DeleteRange(from, to []byte)                                            {}
func (t *Tx) Scan(from, to []byte, reverse bool, visit func(key, value []byte) bool) {}
func (s *Store) Dirty() bool                                                         { return false }
func (s *Store) PendingBytes() int                                                   { return 0 }
func (s *Store) Commit(position uint64, arrival event.Time) error                    { return errUnbuilt }
func (s *Store) Head() (position uint64, arrival event.Time)                         { return 0, 0 }
func (s *Store) Written() uint64                                                     { return 0 }
func (s *Store) Get(key []byte) ([]byte, error)                                      { return nil, errUnbuilt }
func (s *Store) Scan(from, to []byte, reverse bool, visit func(key, value []byte) bool) error {
	return errUnbuilt
}
func (s *Store) Read(position uint64) (*Record, error)                  { return nil, errUnbuilt }
func (s *Store) Records(after uint64, visit func(*Record) bool) error   { return errUnbuilt }
func (s *Store) Caused(position uint64, visit func(*Record) bool) error { return errUnbuilt }
func (s *Store) Search(ctx context.Context, q Query, visit func(*Record) bool) error {
	return errUnbuilt
}
func (s *Store) NewBlob() *BlobWriter                                     { return nil }
func (w *BlobWriter) Write(chunk []byte) error                            { return errUnbuilt }
func (w *BlobWriter) Finish() (id uint64, err error)                      { return 0, errUnbuilt }
func (w *BlobWriter) Abort()                                              {}
func (s *Store) ReadBlob(id uint64, visit func(chunk []byte) error) error { return errUnbuilt }
func (s *Store) KeepBlobs(ids []uint64) error                             { return errUnbuilt }
func (s *Store) Expire(ctx context.Context, rules map[string]Rule, upTo uint64) (removed int, err error) {
	return 0, errUnbuilt
}
func (s *Store) Backup(w io.Writer) error             { return errUnbuilt }
func (s *Store) Disk() (used, free uint64, err error) { return 0, 0, errUnbuilt }
