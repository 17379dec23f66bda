package store

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func FuzzPackedPage(f *testing.F) {
	f.Add(packPage(nil, []byte("short")))
	f.Add(packPage(nil, bytes.Repeat([]byte("long"), minPackBytes)))
	f.Fuzz(func(t *testing.T, b []byte) {
		_, _ = unpackPage(nil, b)
		if again, err := unpackPage(nil, packPage(nil, b)); err != nil || !bytes.Equal(again, b) {
			t.Fatalf("it comes back as %q, %v", again, err)
		}
	})
}

func FuzzCommitAndSummary(f *testing.F) {
	f.Add(commit{last: 9, number: 2, changes: 1, position: 9, arrival: 5}.mark())
	f.Add((&segment{number: 3, ids: 200, size: 900, repeats: []uint64{1 << 63}}).appendSummary(nil))
	f.Fuzz(func(t *testing.T, b []byte) {
		n := min(len(b), commitKeyBytes)
		if c, _, err := decodeCommit(b[:n], b[n:]); err == nil {
			again, _, err := decodeCommit(c.appendKey(nil), c.appendValue(nil))
			must(t, err)
			same(t, "the commit, written and read again", again, c)
		}
		if g, err := decodeSummary(smallShape, 1, b); err == nil {
			again, err := decodeSummary(smallShape, 1, g.appendSummary(nil))
			must(t, err)
			same(t, "the summary, written and read again", again, g)
		}
	})
}

func backupOf(t testing.TB, payments uint64) []byte {
	s := mustOpen(t, small(vfs.NewMem()))
	var archive bytes.Buffer
	must(t, add(s, payments))
	must(t, s.Backup(&archive))
	must(t, s.Close())
	return archive.Bytes()
}

// FuzzFolder rewrites a file that the store reads itself, in an unpacked backup. It must be refused, or have lost nothing.
func FuzzFolder(f *testing.F) {
	names := []string{FormatFile, backupEndFile, journalDir + "/" + witnessFile}
	archive := backupOf(f, 3)
	for i, name := range names {
		content, _ := readFile(unpack(f, archive), "data/"+name) // A backup may leave it out.
		f.Add(uint8(i), content)
	}
	f.Add(uint8(0), fmt.Appendf(nil, formatText, formatVersion+1, 1, 1))
	f.Fuzz(func(t *testing.T, i uint8, content []byte) {
		files := unpack(t, archive)
		writeFile(t, files, "data/"+names[int(i)%len(names)], content)
		_ = attempt(files, func(s *Store) error {
			if err := audit(s, 3); err != nil {
				t.Error(err)
			}
			return nil
		})
	})
}
