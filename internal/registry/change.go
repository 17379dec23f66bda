package registry

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
)

// State is where a change stands.
type State string

// The states. A planned change is a dry run's, and is not stored.
const (
	Planned   State = "planned"
	Waiting   State = "waiting"
	Warming   State = "warming"
	Applied   State = "applied"
	Rejected  State = "rejected"
	Cancelled State = "cancelled"
	Failed    State = "failed"
)

// Pending selects the changes that wait or warm.
const Pending State = "open"

// in reports whether a selection, which is "" for all, has the state.
func (s State) in(selection State) bool {
	return selection == "" || s == selection || selection == Pending && (s == Waiting || s == Warming)
}

// The memos, and the version of their format.
const (
	changeMemo   = "change/"
	rowsMemo     = "rows/" // Of a change that may still take effect.
	approvalMemo = "approval"
	folderMemo   = "folder"

	format = 1
)

// Change is a set of edits that take effect together.
type Change struct {
	Format                    int
	ID                        uint64
	State                     State
	Author, Approver, Comment string
	Time                      event.Time
	// FromFiles says that it came from a project's folder.
	FromFiles bool
	// Digest stands for its edits and their bases.
	Digest  string
	Edits   []Edit
	Effects []node.Effect
	Notes   []string
	// EndedBy has rejected or cancelled it.
	EndedBy string
	// Error is why it has failed, or was rejected.
	Error string
}

// Edit is what a change does to one definition.
type Edit struct {
	Kind, Name string
	// Base is the version that it replaces, or 0. Version is the one that it has made.
	Base, Version uint64
	// Before and After are sources, or "" where there is no definition.
	Before, After string
	// RowsDiff is what changes in the rows of a table's file.
	RowsDiff string

	rows string
}

func (e Edit) definition() project.Definition {
	return project.Definition{Kind: e.Kind, Name: e.Name, Source: e.After, Rows: e.rows}
}

func (c *Change) changesTopics() bool {
	return slices.ContainsFunc(c.Edits, func(e Edit) bool { return e.Kind == "topic" })
}

func digestOf(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func (c *Change) seal() {
	var parts []string
	for _, e := range c.Edits {
		parts = append(parts, e.Kind, e.Name, fmt.Sprint(e.Base), e.After, e.rows)
	}
	c.Format, c.Digest = format, digestOf(parts...)
}

// authorship's origin is "files" or "api", a slash and the change's id.
func (c *Change) authorship() node.Authorship {
	origin := "api/"
	if c.FromFiles {
		origin = "files/"
	}
	return node.Authorship{Author: c.Author, Approver: c.Approver, Comment: c.Comment, Origin: fmt.Sprint(origin, c.ID)}
}

func originOf(a node.Authorship) (change uint64, fromFiles bool) {
	way, id, _ := strings.Cut(a.Origin, "/")
	change, _ = strconv.ParseUint(id, 10, 64) // A node that was opened without a registry gives none.
	return change, way != "api"
}

// applied returns the record of the change as it has taken effect.
func (c *Change) applied(revision *node.Revision) node.Memos {
	done := *c
	done.State, done.Edits = Applied, slices.Clone(c.Edits)
	if revision != nil {
		done.Effects = revision.Effects
		for i, e := range done.Edits {
			if j := slices.IndexFunc(revision.Edits, func(v node.Version) bool { return v.Kind == e.Kind && v.Name == e.Name }); j >= 0 {
				done.Edits[i].Version = revision.Edits[j].Number
			}
		}
	}
	return done.memos()
}

func memoName(prefix string, id uint64) string { return fmt.Sprintf("%s%020d", prefix, id) }

func (c *Change) memos() node.Memos {
	record, _ := json.Marshal(c)
	memos := node.Memos{memoName(changeMemo, c.ID): record}
	for i, e := range c.Edits {
		if name := fmt.Sprint(memoName(rowsMemo, c.ID), "/", i); e.Kind == "table" && e.rows != "" && c.State.in(Pending) {
			memos[name] = []byte(e.rows)
		} else if e.Kind == "table" {
			memos[name] = nil
		}
	}
	return memos
}

func (r *Registry) save(c *Change, actor, action, detail string) error {
	return r.node.Remember(c.memos(), actor, action, fmt.Sprint("change ", c.ID), detail)
}

func loadRows(n *node.Node, c *Change) error {
	prefix := memoName(rowsMemo, c.ID) + "/"
	return n.Memos(prefix, false, func(name string, rows []byte) bool {
		i, _ := strconv.Atoi(name[len(prefix):])
		c.Edits[i].rows = string(rows)
		return true
	})
}

// eachMemo visits the records under a prefix, last first.
func eachMemo[T any](n *node.Node, prefix string, visit func(*T) bool) error {
	var damage error
	err := n.Memos(prefix, true, func(name string, value []byte) bool {
		var stamp struct{ Format int }
		record := new(T)
		if damage = cmp.Or(json.Unmarshal(value, &stamp), json.Unmarshal(value, record)); damage != nil || stamp.Format != format {
			damage = fmt.Errorf("the record %s is damaged, or has a format that this Eddy does not read: use the Eddy that wrote it", name)
		}
		return damage == nil && visit(record)
	})
	return cmp.Or(err, damage)
}

func eachChange(n *node.Node, visit func(*Change) bool) error { return eachMemo(n, changeMemo, visit) }

// Change returns the change that has that id.
func (r *Registry) Change(id uint64) (found *Change, err error) {
	err = eachMemo(r.node, memoName(changeMemo, id), func(c *Change) bool { found = c; return false })
	if found == nil && err == nil {
		err = node.Refuse(node.ErrNotFound, "there is no change %d", id)
	}
	return found, err
}

// Changes returns up to limit changes in a state, or in any if that is "", newest first from before, which is an id or 0.
func (r *Registry) Changes(state State, before uint64, limit int) (changes []*Change, err error) {
	visit := func(c *Change) bool {
		if (before == 0 || c.ID < before) && c.State.in(state) {
			changes = append(changes, c)
		}
		return len(changes) < limit
	}
	if state != Pending && !state.in(Pending) {
		err = eachChange(r.node, visit)
		return changes, err
	}
	for _, id := range slices.Backward(r.open()) { // These are asked for often, so the whole history is not read.
		if c, err := r.Change(id); err != nil || !visit(c) {
			return changes, err
		}
	}
	return changes, nil
}

// open returns the ids of the changes that wait or warm, in order.
func (r *Registry) open() []uint64 {
	r.deciding.Lock()
	defer r.deciding.Unlock()
	ids := slices.Collect(maps.Keys(r.waiting))
	if w := r.Warming(); w != nil {
		ids = append(ids, w.Change)
	}
	slices.Sort(ids)
	return ids
}
