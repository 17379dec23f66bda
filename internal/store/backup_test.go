package store_test

import (
	"bytes"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"example.com/eddy/internal/store"
)

func TestOnlyAWholeBackupPassesTheCheck(t *testing.T) {
	s, err := store.Open(store.Options{FS: vfs.NewMem(), Dir: "data", Small: true})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var archive bytes.Buffer
	if err := s.Backup(&archive); err != nil {
		t.Fatal(err)
	}
	whole := archive.Bytes()
	if err := store.CheckBackup(bytes.NewReader(whole)); err != nil {
		t.Fatal(err)
	}
	for size := 0; size < bytes.LastIndex(whole, []byte("end\n")); size += 256 {
		if store.CheckBackup(bytes.NewReader(whole[:size])) == nil {
			t.Errorf("the first %d of %d bytes passed", size, len(whole))
		}
	}
	whole[bytes.Index(whole, []byte("[Version]"))]++
	if store.CheckBackup(bytes.NewReader(whole)) == nil {
		t.Error("a changed byte passed")
	}
}
