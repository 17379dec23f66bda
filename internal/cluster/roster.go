package cluster

import (
	"cmp"
	"slices"
)

// maxTries is how often a member may fail to take a partition over before it is another's turn.
const maxTries = 3

// A bid is what a member tells the group when it joins.
type bid struct {
	peer
	Claims []claim // By partition.
}

// A peer is a member as the others know it.
type peer struct{ ID, URL string }

// A claim is what a member has to do with one partition.
type claim struct {
	// Term, Owner, Heir and Standby are what the last roster that it has heard has said.
	Term                 uint64 `json:",omitzero"`
	Owner, Heir, Standby bool   `json:",omitzero"`
	// Holds says that it has not given that term up, and Running that it has taken over.
	Holds, Running bool `json:",omitzero"`
	// CaughtUp says that it follows the journal closely.
	CaughtUp bool `json:",omitzero"`
	// Commit is the number of its copy's last commit.
	Commit uint64 `json:",omitzero"`
	// Failures counts the takeovers that it has lately tried in vain.
	Failures int `json:",omitzero"`
}

// A roster is what the group has settled. One without members says that nothing is known.
type roster struct {
	Members    []peer
	Partitions []placing
}

// A placing says which members have a partition, by their ids.
type placing struct {
	// Term rises whenever an owner has to take over.
	Term  uint64
	Owner string
	// Heir is to be the owner, so that all have as many. Standby is to stand by once that is so.
	Heir, Standby string `json:",omitzero"`
	// Running says that the owner has taken over, and Yield that it is to stop, because the heir has caught up.
	Running, Yield bool `json:",omitzero"`
	// Settled says that the owner and the standby are in place, so that no other copy is needed.
	Settled bool `json:",omitzero"`
}

func (p placing) sameTerm(other placing) bool { return p.Term == other.Term && p.Owner == other.Owner }

// An election places the partitions. It knows members by their index.
type election struct {
	bids  []bid
	terms []uint64 // By partition, the last that any has heard of.
}

const nobody = -1

// elect gives each partition an owner at once, and plans the fewest moves after which all members
// have as many. A move takes several elections, which the bids tie together. There must be a bid.
func elect(bids []bid) roster {
	e := election{
		bids:  slices.SortedFunc(slices.Values(bids), func(a, b bid) int { return cmp.Or(cmp.Compare(a.URL, b.URL), cmp.Compare(a.ID, b.ID)) }),
		terms: make([]uint64, len(bids[0].Claims)),
	}
	var r roster
	for _, b := range e.bids {
		r.Members = append(r.Members, b.peer)
		for p, c := range b.Claims {
			e.terms[p] = max(e.terms[p], c.Term)
		}
	}
	owners := e.owners()
	heirs := e.heirs(owners)
	standbys := e.standbys(heirs)
	for p, owner := range owners {
		one, c := placing{Term: e.terms[p], Owner: e.bids[owner].ID}, e.claim(p, owner)
		if one.Running = c.Holds && c.Running; !c.Holds {
			one.Term++
		}
		one.Settled = one.Running
		if standby := standbys[p]; standby != nobody {
			one.Standby, one.Settled = e.bids[standby].ID, one.Running && e.claim(p, standby).CaughtUp
		}
		if heir := heirs[p]; heir != owner {
			one.Heir, one.Yield, one.Settled = e.bids[heir].ID, e.claim(p, heir).CaughtUp, false
		}
		r.Partitions = append(r.Partitions, one)
	}
	return r
}

// claim leaves out the roles of a member that has missed a term.
func (e election) claim(p, member int) claim {
	c := e.bids[member].Claims[p]
	if c.Term < e.terms[p] {
		c.Owner, c.Heir, c.Standby, c.Holds = false, false, false, false
	}
	return c
}

// find returns the first member whose claim to a partition passes a test, or nobody.
func (e election) find(p int, passes func(claim) bool) int {
	for member := range e.bids {
		if passes(e.claim(p, member)) {
			return member
		}
	}
	return nobody
}

// best returns the first member with the highest rank.
func (e election) best(rank func(member int) []int) (best int) {
	for member := range e.bids {
		if slices.Compare(rank(member), rank(best)) > 0 {
			best = member
		}
	}
	return best
}

// load counts each member's partitions.
func (e election) load(holders []int) []int {
	load := make([]int, len(e.bids))
	for _, member := range holders {
		if member != nobody {
			load[member]++
		}
	}
	return load
}

func point(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// owners leaves each in place, or else chooses the member that has the least to catch up on, of those whose turn it is.
func (e election) owners() []int {
	owners := make([]int, len(e.terms))
	for p := range owners {
		owners[p] = e.find(p, func(c claim) bool { return c.Holds })
		// The first node of a cluster that starts again is given all, and need not fetch what the next one has.
		if owner := owners[p]; owner != nobody && !e.claim(p, owner).Running && e.claim(p, owner).Commit == 0 &&
			e.find(p, func(c claim) bool { return c.Commit > 0 && c.Failures < maxTries }) != nobody {
			owners[p] = nobody
		}
	}
	for p := range owners {
		if owners[p] == nobody {
			load := e.load(owners)
			owners[p] = e.best(func(member int) []int {
				c := e.claim(p, member)
				return []int{-c.Failures / maxTries, point(c.Heir && c.CaughtUp), int(c.Commit), point(c.Owner), point(c.CaughtUp), -load[member]}
			})
		}
	}
	return owners
}

// nearness says how little a member would have to fetch.
func (c claim) nearness() int { return point(c.Commit > 0) + 2*point(c.CaughtUp || c.Holds) }

// heirs returns who is to own each partition in the end. A member that keeps failing to take over is given no more.
func (e election) heirs(owners []int) []int {
	failing := make([]bool, len(e.bids))
	for member, b := range e.bids {
		failing[member] = slices.ContainsFunc(b.Claims, func(c claim) bool { return c.Failures >= maxTries })
	}
	heirs := slices.Clone(owners)
	for p := range heirs {
		if heir := e.find(p, func(c claim) bool { return c.Heir }); heir != nobody && !failing[heir] {
			heirs[p] = heir
		}
	}
	for e.even(heirs, func(p, member int) (int, bool) {
		return 8*point(member == owners[p]) + e.claim(p, member).nearness(), !failing[member]
	}) {
		continue
	}
	return heirs
}

// standbys spreads those of each owner over the others, where that is free, so that they share its work when it fails.
func (e election) standbys(owners []int) []int {
	standbys := slices.Repeat([]int{nobody}, len(owners))
	if len(e.bids) == 1 {
		return standbys
	}
	pairs := map[[2]int]int{}
	countPairs := func() {
		clear(pairs)
		for p, standby := range standbys {
			pairs[[2]int{owners[p], standby}]++
		}
	}
	for p := range standbys {
		if standby := e.find(p, func(c claim) bool { return c.Standby }); standby != owners[p] {
			standbys[p] = standby
		}
	}
	for p := range standbys {
		if standbys[p] == nobody {
			countPairs()
			load := e.load(standbys)
			standbys[p] = e.best(func(member int) []int {
				return []int{point(member != owners[p]), e.claim(p, member).nearness(), -pairs[[2]int{owners[p], member}], -load[member]}
			})
		}
	}
	for countPairs(); e.even(standbys, func(p, member int) (int, bool) {
		c := e.claim(p, member)
		return (2*c.nearness()+point(c.Standby))*2*len(owners) - pairs[[2]int{owners[p], member}], member != owners[p]
	}); {
		countPairs()
	}
	return standbys
}

// even moves one partition across the widest gap in load, if that is two or more: the one that loses the least by it.
// fit says how well a member suits a partition, and whether it may be given it.
func (e election) even(holders []int, fit func(p, member int) (int, bool)) (moved bool) {
	load := e.load(holders)
	var best struct{ gap, gain, p, to int }
	for p, from := range holders {
		before, _ := fit(p, from)
		for to := range e.bids {
			gap := load[from] - load[to]
			if gap < max(2, best.gap) {
				continue
			}
			if after, may := fit(p, to); may && (gap > best.gap || after-before > best.gain) {
				best.gap, best.gain, best.p, best.to = gap, after-before, p, to
			}
		}
	}
	if best.gap > 0 {
		holders[best.p] = best.to
	}
	return best.gap > 0
}
