package cluster

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// A model is members that do as the roster says, each step at a time of their own.
type model struct {
	*testing.T
	random     *rand.Rand
	partitions int
	bids       []bid
	roster     roster
	joined     int
	// handovers counts the partitions that a member has yielded, and fetches the copies that have been made from nothing.
	handovers, fetches int
}

func (m *model) join() {
	m.joined++
	m.bids = append(m.bids, bid{peer{fmt.Sprint(m.joined), fmt.Sprint(m.random.Uint32())}, make([]claim, m.partitions)})
}

func (m *model) leave() string {
	i := m.random.IntN(len(m.bids))
	id := m.bids[i].ID
	m.bids = slices.Delete(m.bids, i, i+1)
	return id
}

// round holds an election. It reports whether any member then has something new to say, or to do.
func (m *model) round() (busy bool) {
	m.roster = elect(m.bids)
	for _, b := range m.bids {
		for p, placed := range m.roster.Partitions {
			c := &b.Claims[p]
			before := *c
			if c.Running && (placed.Owner != b.ID || placed.Term != c.Term) {
				m.Fatalf("partition %d has been taken from a member that runs it", p)
			}
			c.Term, c.Owner, c.Heir, c.Standby = placed.Term, placed.Owner == b.ID, placed.Heir == b.ID, placed.Standby == b.ID
			if placed.Yield && c.Heir && !c.CaughtUp {
				m.Fatalf("partition %d is to go to a member that has not caught up", p)
			}
			c.Holds = c.Owner
			next := *c
			switch {
			case c.Owner && placed.Yield:
				next.Holds, next.Running = false, false
			case c.Owner:
				next.Running, next.CaughtUp, next.Commit = true, false, 1
			case c.Heir || c.Standby || c.Commit > 0 && !placed.Settled:
				next.CaughtUp, next.Commit = true, 1
			default:
				next.CaughtUp, next.Commit = false, 0
			}
			if busy = busy || next != before; m.random.IntN(2) == 0 {
				m.handovers += point(c.Holds && !next.Holds)
				m.fetches += point(c.Commit < next.Commit)
				*c = next
			}
		}
	}
	return busy
}

func (m *model) counts(of func(placing) string) (counts []int) {
	for _, b := range m.bids {
		counts = append(counts, len(slices.DeleteFunc(slices.Clone(m.roster.Partitions), func(p placing) bool { return of(p) != b.ID })))
	}
	return counts
}

func (m *model) owned() []int { return m.counts(func(p placing) string { return p.Owner }) }

// fewestMoves is how many it takes to make the owners even.
func (m *model) fewestMoves() (moves int) {
	owned := m.owned()
	slices.Sort(owned)
	for i, count := range owned {
		moves += max(0, count-(m.partitions+i)/len(owned))
	}
	return moves
}

func (m *model) settle() {
	for rounds := 0; m.round(); rounds++ {
		if rounds == 200 {
			m.Fatal("it does not settle")
		}
	}
	for _, counts := range [][]int{m.owned(), m.counts(func(p placing) string { return p.Standby })} {
		if slices.Max(counts)-slices.Min(counts) > 1 {
			m.Fatal("it has settled unevenly, on", counts)
		}
	}
	for p, placed := range m.roster.Partitions {
		copies := 0
		for _, b := range m.bids {
			copies += int(b.Claims[p].Commit)
		}
		if !placed.Settled || placed.Standby == placed.Owner || copies != min(2, len(m.bids)) {
			m.Fatalf("partition %d has %d copies, and is %+v", p, copies, placed)
		}
	}
	m.random.Shuffle(len(m.bids), func(i, j int) { m.bids[i], m.bids[j] = m.bids[j], m.bids[i] })
	if !reflect.DeepEqual(elect(m.bids), m.roster) {
		m.Fatal("the roster depends on the order of the bids")
	}
}

func TestPartitionsSettleEvenlyInTheFewestMoves(t *testing.T) {
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			m := &model{T: t, random: random, partitions: 1 + random.IntN(24)}
			m.join()
			m.settle()
			for range 10 {
				before, gone := m.roster, ""
				if len(m.bids) > 1 && random.IntN(5) < 2 {
					gone = m.leave()
				} else {
					m.join()
				}
				m.handovers, m.fetches = 0, 0
				m.round()
				for p, was := range before.Partitions {
					if now := m.roster.Partitions[p]; was.Owner == gone && now.Owner != was.Standby {
						t.Fatalf("partition %d has not gone to its standby", p)
					}
				}
				if random.IntN(4) == 0 { // The next change comes in the middle of this one.
					m.round()
					if m.join(); random.IntN(2) == 0 {
						m.round()
						m.leave()
					}
					m.settle()
					continue
				}
				fewest := m.fewestMoves()
				if m.settle(); m.handovers != fewest {
					t.Fatalf("%d partitions have moved, where %d would do", m.handovers, fewest)
				}
				if share := (m.partitions + len(m.bids) - 1) / len(m.bids); m.fetches > 3*share+1 {
					t.Fatalf("%d copies have been fetched, and a member's share is %d", m.fetches, 2*share)
				}
			}
		})
	}
}

func TestTheOwnerStaysAndOtherwiseTheFurthestTakesOver(t *testing.T) {
	one := func(id string, c claim) bid { return bid{peer{ID: id}, []claim{c}} }
	owner := one("owner", claim{Term: 4, Owner: true, Holds: true, Running: true, Commit: 7})
	woken := one("woken", claim{Term: 3, Owner: true, Holds: true, Running: true, Commit: 5})
	fetching := one("fetching", claim{Term: 4, Owner: true, Holds: true})
	standby := one("standby", claim{Term: 4, Commit: 8, Failures: maxTries - 1})
	failing := one("failing", claim{Term: 4, Commit: 9, Failures: maxTries})
	for _, c := range []struct {
		want string
		bids []bid
	}{
		{"4 owner", []bid{woken, standby, owner}},
		{"5 standby", []bid{woken, standby, failing}},
		{"5 standby", []bid{fetching, standby}},
		{"4 fetching", []bid{fetching, failing}},
		{"1 new", []bid{one("new", claim{})}},
	} {
		if p := elect(c.bids).Partitions[0]; fmt.Sprint(p.Term, " ", p.Owner) != c.want {
			t.Errorf("got term %d for %s, want %s", p.Term, p.Owner, c.want)
		}
	}
}

func TestAMemberThatKeepsFailingIsGivenNoMore(t *testing.T) {
	owner := bid{peer{ID: "owner"}, slices.Repeat([]claim{{Term: 1, Owner: true, Holds: true, Running: true, Commit: 1}}, 4)}
	failing := bid{peer{ID: "failing"}, slices.Repeat([]claim{{Term: 1, Heir: true, CaughtUp: true, Commit: 1}}, 4)}
	failing.Claims[0].Failures = maxTries
	for _, p := range elect([]bid{owner, failing}).Partitions {
		if p.Heir != "" || p.Standby != "failing" {
			t.Errorf("%+v", p)
		}
	}
}
