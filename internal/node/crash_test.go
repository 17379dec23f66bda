package node_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"example.com/eddy/event"
	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/node"
)

var crashes = flag.Int("crashes", 400, "how many crashes TestCrashesChangeNothing makes")

const crashesPerRun, movesPerRun = 20, 120

// move is something done to a node. Doing it again at once must do no harm, as when a sender retries.
type move func(*rig)

// drawMoves draws traffic with stragglers, repeats and bad events, among edits, operators' actions and silences.
func drawMoves(text string, random *rand.Rand) (moves []move) {
	now, sent := engine.Epoch, 0
	card := func() string { return fmt.Sprintf(`"c%d"`, random.IntN(5)) }
	strategy := func() string { return []string{"OverLimit", "PerMinute", "NoLogin", "Visits"}[random.IntN(4)] }
	for range movesPerRun {
		switch roll := random.IntN(100); {
		case roll < 45:
			var batch []string
			for range 1 + random.IntN(6) {
				delay := []time.Duration{0, 0, 0, 0, time.Second, 8 * time.Second, 25 * time.Second, 10 * time.Minute}[random.IntN(8)]
				sent++
				batch = append(batch, fmt.Sprintf(`{"ID":"p%d","Card":%s,"At":"%s","Amount":%d}`,
					sent-3*(random.IntN(10)/9), []string{card(), "null"}[random.IntN(20)/19], now.Add(-delay), random.IntN(70)))
			}
			request := node.Request{History: random.IntN(25) == 0}
			if backlog := []event.Time{now.Add(-40 * time.Second), event.End, event.End}; random.IntN(8) == 0 {
				request.Backlogs = map[string]event.Time{"Payment": backlog[random.IntN(3)]}
			}
			moves = append(moves, func(r *rig) { r.submit(request, "Payment", batch...) })
		case roll < 58:
			sent++
			login := fmt.Sprintf(`{"ID":"l%d","Card":%s}`, sent, card())
			moves = append(moves, func(r *rig) { r.send("Login", login) })
		case roll < 62:
			edited := strings.NewReplacer(
				"?? 120", pick(random, "?? 120", "?? 80"), "once: 15s", pick(random, "once: 15s", "once: 40s", ""), "size: 30s", pick(random, "size: 30s", "size: 30s", "size: 45s"),
				"within: 40s", pick(random, "within: 40s", "within: 40s", "within: 25s"), "lateness: 2s", pick(random, "lateness: 2s", "lateness: 5s"),
				"At: time,", pick(random, "At: time,", "At: time, Note: string?,"), "max: 3", pick(random, "max: 3", "max: 2"),
			).Replace(text)
			moves = append(moves, func(r *rig) { r.apply(edited) })
		case roll < 86:
			now = now.Add([]time.Duration{time.Second, 3 * time.Second, 10 * time.Second, 35 * time.Second, 6 * time.Minute}[random.IntN(9)/2])
			moves = append(moves, reach(now))
		case roll < 91:
			row := fmt.Sprintf(`{"Card":%s,"Limit":%d}`, card(), random.IntN(150))
			moves = append(moves, func(r *rig) { r.setLimit(row) })
		case roll < 93:
			name := strategy()
			moves = append(moves, func(r *rig) { r.must(r.Stop("test", name)) })
		case roll < 97:
			name, then := strategy(), reach(now)
			moves = append(moves, func(r *rig) { r.must(r.Continue("test", name)); then(r) })
		case roll < 98:
			name := strategy()
			moves = append(moves, func(r *rig) { r.must(r.Restart("test", name)) })
		default:
			to := now.Add(-time.Duration(random.IntN(20)) * time.Second)
			moves = append(moves, func(r *rig) { r.must(r.Advance("test", "", to)) })
		}
	}
	for _, name := range []string{"OverLimit", "PerMinute", "NoLogin", "Visits"} {
		moves = append(moves, func(r *rig) { r.must(r.Continue("test", name)); reach(now)(r) })
	}
	return append(moves, reach(now.Add(time.Hour)))
}

// reach moves the clock and leaves its time in the journal, so that no silence is taken for downtime.
func reach(t event.Time) move {
	return func(r *rig) {
		r.must(r.AdvanceClock(t))
		r.must(r.Audit("test", "tick", "", ""))
	}
}

// power cuts off a disk at one of its operations, keeping what was synced and some of what was not.
type power struct {
	mu     sync.Mutex
	disk   *vfs.MemFS
	random *rand.Rand
	left   int        // Operations until the cut, if above 0.
	after  *vfs.MemFS // What the cut has left.
}

func (p *power) MaybeError(op errorfs.Op) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && p.left > 0 {
		if p.left--; p.left == 0 {
			p.after = p.disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * p.random.IntN(3), RNG: p.random})
		}
	}
	return nil
}

func (p *power) arm(operations int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.left = operations
}

func (p *power) String() string { return "power" }

func (p *power) cut() *vfs.MemFS {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.after
}

// unlocked takes no file locks: Pebble's MemFS deadlocks if it is cloned in the middle of taking one.
type unlocked struct{ vfs.FS }

func (unlocked) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

// shaky is a rig whose power is cut now and then.
type shaky struct {
	*rig
	random        *rand.Rand
	mains         *power
	crashes, most int
}

func newShaky(t *testing.T, text string, random *rand.Rand, crashes int) *shaky {
	s := &shaky{random: random, most: crashes}
	s.rig = newRig(t, text, func(options *node.Options) {
		options.Simulation.CheckpointBytes, options.Simulation.KeepBacklogs = 1<<(9+random.IntN(6)), true
		s.mains = &power{disk: vfs.NewCrashableMem(), random: rand.New(rand.NewPCG(random.Uint64(), 0))}
		options.Store.FS = unlocked{errorfs.Wrap(s.mains.disk, s.mains)}
	})
	s.mains.arm(s.untilCut())
	return s
}

func (s *shaky) untilCut() int {
	if s.crashes < s.most {
		return 1 + s.random.IntN(160)
	}
	return 0
}

func (s *shaky) isCut() bool { return s.mains.cut() != nil }

// do makes a move, and makes it again after each crash that comes before it is acknowledged.
func (s *shaky) do(m move) {
	for {
		before := s.now()
		if m(s.rig); !s.isCut() {
			return
		}
		for s.isCut() { // It can be cut again while it recovers.
			s.must(s.Close())
			s.crashes++
			s.mains = &power{disk: s.mains.cut(), random: rand.New(rand.NewPCG(s.random.Uint64(), 0)), left: s.untilCut()}
			s.options.Store.FS, s.options.Simulation.Now = unlocked{errorfs.Wrap(s.mains.disk, s.mains)}, before
			s.openStored()
		}
	}
}

// play makes the moves through that many crashes, and returns all that a user could see of the results.
func play(t *testing.T, text string, moves []move, random *rand.Rand, crashes int) (results []string, crashed int) {
	s := newShaky(t, text, random, crashes)
	r := s.rig
	callIDs := map[string]string{}
	r.answer = func(call *agent.Call) (node.Answer, error) {
		alert := call.Values[0].String() + call.Events[0].Time.String()
		if !s.isCut() {
			if id, called := callIDs[alert]; called && id != call.ID {
				t.Errorf("the call for %s has had two ids", alert)
			}
			callIDs[alert] = call.ID
		}
		if r.now()/event.Time(15*time.Second)%4 == 0 {
			return node.Answer{}, errDown
		}
		return node.Answer{}, nil
	}
	for _, m := range moves {
		s.do(m)
	}
	return visible(r, len(callIDs)), s.crashes
}

func visible(r *rig, calls int) (results []string) {
	for _, d := range r.Definitions() {
		events := r.accepted(d.Name)
		if len(events) > 0 && events[0].Maker == node.Agent { // Agents keep order only within a reference.
			slices.SortStableFunc(events, func(a, b *node.Stored) int { return strings.Compare(a.ReferenceValue(), b.ReferenceValue()) })
		}
		for _, s := range events {
			results = append(results, string(codec.NewEncoder(s.Definition.Fields).AppendEvent(nil, d.Name, s.Time, s.Data)))
		}
	}
	stats := r.stats()
	for _, s := range stats.Strategies {
		results = append(results, fmt.Sprintf("%s %+v %+v offered %d done %d lag %d", s.Name, s.Counts, s.Steps, s.Offered, s.Done, s.Lag))
	}
	for _, d := range r.Definitions() {
		if counted := stats.Events[d.Name][event.Accepted]; int(counted) != len(r.accepted(d.Name)) {
			r.t.Errorf("%d of %s are counted as accepted, and %d are stored", counted, d.Name, len(r.accepted(d.Name)))
		}
	}
	late := 0
	for _, s := range stats.Strategies {
		r.must(r.Notes(context.Background(), s.Name, 0, 0, func(node.Note) bool { late++; return true }))
	}
	return append(results, fmt.Sprintf("%+v, %d calls, %d late", stats.Agents, calls, late))
}

// TestCrashesChangeNothing cuts the power at random writes, recovery and checkpoints included,
// and has senders and operators repeat what was not acknowledged.
func TestCrashesChangeNothing(t *testing.T) {
	text, err := os.ReadFile("testdata/bank.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for seed, total := uint64(1), 0; total < *crashes && !t.Failed(); seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			moves := drawMoves(string(text), random)
			want, _ := play(t, string(text), moves, random, 0)
			got, crashed := play(t, string(text), moves, random, crashesPerRun)
			total += crashed
			sameLists(t, got, want)
		})
		total++ // A filter on the subtests' names must not keep it going for ever.
	}
}

func sameLists(t *testing.T, got, want []string) {
	t.Helper()
	for i := range max(len(got), len(want)) {
		if i >= min(len(got), len(want)) || got[i] != want[i] {
			t.Fatalf("result %d on is\n%q\nand should be\n%q", i, first(got[i:]), first(want[i:]))
		}
	}
}

func first(results []string) []string { return slices.Clip(results[:min(len(results), 2)]) }
