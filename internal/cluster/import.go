package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/store"
)

// seedsAtOnce is how many partitions an import writes at a time.
const seedsAtOnce = 4

var errImporting = errors.New("an import into this cluster has not finished: wait for it, or run `eddy cluster import` again")

// checkImport keeps every partition from starting in the middle of an import. The first thing that
// one writes is to the leader's snapshots, and the last is the leader's first commit.
func (t *topics) checkImport(ctx context.Context) error {
	if t.imported.Load() {
		return nil
	}
	leader := t.lane(partition.Leader)
	if end, err := leader.offset(ctx, t.snapshots, atEnd, false); err != nil || end == 0 {
		return err
	}
	first, err := leader.firstCommit(ctx)
	if err != nil {
		return err
	} else if first.id == 0 {
		return errImporting
	}
	t.imported.Store(true)
	return nil
}

// Import makes data that no server is using that of a new cluster. The folder is one machine's, which becomes
// the only partition, or has one such for each, from partition-0 on. It needs only Dial, Name and Log.
func Import(ctx context.Context, c Config, dir string) (err error) {
	dirs, err := importedFolders(dir)
	if err != nil {
		return err
	} else if c.Partitions != 0 && c.Partitions != len(dirs) {
		return fmt.Errorf("%s has the data of %d partitions, not %d", dir, len(dirs), c.Partitions)
	}
	c.Name, c.Partitions = cmp.Or(c.Name, DefaultName), len(dirs)
	var seeds []*seed
	defer func() {
		for _, s := range seeds {
			err = errors.Join(err, s.close())
		}
	}()
	for _, dir := range dirs {
		s, err := store.Open(store.Options{Dir: dir, Log: c.Log})
		if err != nil {
			return err
		}
		if seeds = append(seeds, &seed{cluster: c.Name, store: s}); s.Stamp().Number == 0 {
			return fmt.Errorf("%s has no data: start the cluster's nodes without an import", dir)
		}
	}
	topics, err := openTopics(ctx, c)
	if err != nil {
		return err
	}
	defer topics.close()
	for p, s := range seeds {
		s.lane = topics.lane(p)
	}
	leader, others := seeds[:1], seeds[1:]
	for _, step := range []struct {
		seeds []*seed
		do    func(*seed, context.Context) error
	}{
		{seeds, (*seed).check}, // Before a running owner is fenced.
		{leader, (*seed).fence}, {leader, (*seed).announce}, {others, (*seed).fence},
		{others, (*seed).sow}, {leader, (*seed).sow},
	} {
		var doing errgroup.Group
		doing.SetLimit(seedsAtOnce)
		for _, s := range step.seeds {
			doing.Go(func() error { return step.do(s, ctx) })
		}
		if err := doing.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// importedFolders returns the data folder of each partition.
func importedFolders(dir string) (dirs []string, err error) {
	isData := func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, store.FormatFile))
		return err == nil
	}
	if isData(dir) {
		return []string{dir}, nil
	}
	var count int
	if found, err := readMarker(dir); err == nil { // A node's folder, which may have only some.
		count = found.partitions
	}
	entries, _ := os.ReadDir(dir) // One that cannot be read has none.
	for _, e := range entries {
		if text, is := strings.CutPrefix(e.Name(), copyPrefix); is {
			if p, err := strconv.ParseUint(text, 10, 16); err == nil {
				count = max(count, int(p)+1)
			}
		}
	}
	if count == 0 {
		return nil, fmt.Errorf("%s is not a data folder: give the --data of the server that has run alone", dir)
	}
	for p := range count {
		if dirs = append(dirs, copyDir(dir, p)); !isData(dirs[p]) {
			return nil, fmt.Errorf("%s is missing, or is not a data folder: an import needs all %d partitions", dirs[p], count)
		}
	}
	return dirs, nil
}

// A seed is one partition of an import.
type seed struct {
	cluster string
	store   *store.Store
	lane    *lane
	term    *term
	// sown says that an import which was cut short has written it.
	sown bool
}

func (s *seed) check(ctx context.Context) error {
	first, err := s.lane.firstCommit(ctx)
	if err != nil || first.id == 0 {
		return err
	}
	own := s.store.Stamp()
	s.sown = len(first.body) == 0 && first.head == head{commitKind, own.Number, own.Position} && first.time.UnixMilli() == own.Arrival.UTC().UnixMilli()
	if !s.sown || s.lane.partition == partition.Leader {
		return fmt.Errorf("the cluster %s has data already, which an import would not be merged with: give it another name", s.cluster)
	}
	return nil
}

func (s *seed) fence(ctx context.Context) (err error) {
	if s.term, err = beginTerm(ctx, s.lane); err != nil {
		return err
	}
	return s.check(ctx)
}

// announce writes what checkImport looks for, and no snapshot is taken for.
func (s *seed) announce(ctx context.Context) error {
	w, err := s.term.plainWriter(s.lane.snapshots)
	if err != nil {
		return err
	}
	w.write(ctx, message{head: head{kind: barrierKind, seq: 1}})
	return w.flush(ctx)
}

func (s *seed) sow(context.Context) error {
	if s.sown {
		return nil
	}
	return s.term.seed(s.store)
}

func (s *seed) close() error {
	if s.term != nil {
		s.term.close()
	}
	return s.store.Close()
}
