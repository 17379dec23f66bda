package timesort_test

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/eddy/event"
	"example.com/eddy/internal/timesort"
)

type record struct {
	time event.Time
	body string
}

func add(s *timesort.Sorter, records []record, perBlock int) error {
	var block timesort.Block
	for some := range slices.Chunk(records, perBlock) {
		block.Reset()
		if err := s.Add(&block); err != nil {
			return err
		}
		for _, r := range some {
			block.Add(r.time, []byte(r.body))
		}
		if err := s.Add(&block); err != nil {
			return err
		}
	}
	return nil
}

func checkSorts(t *testing.T, records []record, runBytes, perBlock int) {
	t.Helper()
	dir := t.TempDir()
	s := timesort.New(dir, runBytes)
	if err := add(s, records, perBlock); err != nil {
		t.Fatal(err)
	}
	var got []record
	if err := s.Merge(func(at event.Time, body []byte) bool {
		got = append(got, record{at, string(body)})
		return true
	}); err != nil {
		t.Fatal(err)
	}
	want := slices.SortedStableFunc(slices.Values(records), func(a, b record) int { return cmp.Compare(a.time, b.time) })
	if !slices.Equal(got, want) {
		t.Fatalf("runs of %d bytes and blocks of %d gave %d records that are not the %d in stable order", runBytes, perBlock, len(got), len(want))
	}
	s.Close()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left %v behind (%v)", left, err)
	}
}

func TestSortsStably(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, timeOf := range map[string]func(i int) int{
		"in order":         func(i int) int { return i / 3 },
		"reversed":         func(i int) int { return -i / 3 },
		"all tied":         func(int) int { return 7 },
		"shuffled":         func(int) int { return random.IntN(40) - 20 },
		"stragglers":       func(i int) int { return i - random.IntN(10)/9*random.IntN(100) },
		"files end to end": func(i int) int { return i % 150 },
	} {
		t.Run(name, func(t *testing.T) {
			for _, n := range []int{0, 1, 2, 600} {
				var records []record
				for i := range n {
					records = append(records, record{event.Time(timeOf(i)), strings.Repeat(fmt.Sprint(i, " "), random.IntN(12))})
				}
				for _, runBytes := range []int{1, 100, 9000, timesort.RunBytes} {
					for _, perBlock := range []int{1, 7, 1000} {
						checkSorts(t, records, runBytes, perBlock)
					}
				}
			}
		})
	}
}

func TestRecordsLargerThanARunOrARead(t *testing.T) {
	var records []record
	for i, size := range []int{1 << 20, 3, 0, 256<<10 - 11, 2 << 20, 4 << 10, 256 << 10, 1} {
		records = append(records, record{event.Time(i * 5 % 3), strings.Repeat(string(rune('a'+i)), size)})
	}
	checkSorts(t, records, 1<<10, 1)
	checkSorts(t, records, 2<<20, 3)
}

func TestMergeStopsWhenAsked(t *testing.T) {
	s := timesort.New(t.TempDir(), 1)
	defer s.Close()
	if err := add(s, []record{{3, "c"}, {1, "a"}, {2, "b"}}, 1); err != nil {
		t.Fatal(err)
	}
	got := ""
	if err := s.Merge(func(_ event.Time, body []byte) bool {
		got += string(body)
		return len(got) < 2
	}); err != nil || got != "ab" {
		t.Errorf("got %q and %v, want ab", got, err)
	}
}

func TestAMissingFolderMattersOnlyToInputThatSpills(t *testing.T) {
	dir, records := filepath.Join(t.TempDir(), "missing"), []record{{2, "b"}, {1, "a"}}
	roomy := timesort.New(dir, timesort.RunBytes)
	defer roomy.Close()
	if err := add(roomy, records, 1); err != nil {
		t.Errorf("input that fits in memory: %v", err)
	}
	tight := timesort.New(dir, 1)
	defer tight.Close()
	if err := add(tight, records, 1); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "--temp") {
		t.Errorf("got %v, want an error that gives the cause and names --temp", err)
	}
}
