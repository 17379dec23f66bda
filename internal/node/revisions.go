package node

import (
	"fmt"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/wire"
)

// Authorship says who has made a change, and why.
type Authorship struct {
	Author, Approver, Comment string
	// Origin is how it came, in the caller's own terms.
	Origin string
}

// Revision is a change that has taken effect. Revisions are numbered from 1, and kept for ever.
type Revision struct {
	Number uint64
	Authorship
	Time event.Time
	// Position is where it lies in the journal.
	Position uint64
	// Edits are the versions that it made.
	Edits   []Version
	Effects []Effect
	// Paused has, for the strategies that were stopped or behind, the position after which this revision has answered their events.
	Paused map[string]uint64 `json:",omitempty"`
	// Publishes names the events that its agents may make.
	Publishes []string `json:",omitempty"`
	// Cut, if not nil, is how far its warming has read the other partitions' journals.
	Cut *Cut `json:",omitempty"`
}

// Version names one version of a definition. They are numbered from 1, and a deletion is one too.
type Version struct {
	Kind, Name string
	Number     uint64
	Revision   uint64
	Deleted    bool `json:",omitempty"`
}

func (v Version) key() key { return newKey(definitionKey, v.Kind, v.Name).number(v.Number) }

// Revision returns the revision of that number.
func (n *Node) Revision(number uint64) (*Revision, error) {
	r := new(Revision)
	if found, err := n.getJSON(newKey(revisionKey).number(number), r); found || err != nil {
		return r, err
	}
	return nil, Refuse(ErrNotFound, "there is no revision %d", number)
}

// RevisionAt returns the number of the revision that was in force at a position of the journal. The first stands for all before it too.
func (e *Edition) RevisionAt(position uint64) uint64 {
	i, _ := slices.BinarySearch(e.positions, position)
	return uint64(max(i, 1))
}

// Contents returns the versions that a revision left in force, in order. Revision 0 has none.
func (n *Node) Contents(revision uint64) (contents []Version, err error) {
	_, err = n.getJSON(newKey(contentsKey).number(revision), &contents)
	return contents, err
}

// Versions returns all that a definition has had, oldest first.
func (n *Node) Versions(kind, name string) (versions []Version, err error) {
	prefix := newKey(definitionKey, kind, name)
	err = n.store.Scan(prefix, prefix.end(), false, func(k, value []byte) bool {
		r := wire.NewReader(value)
		versions = append(versions, Version{kind, name, lastNumber(k), r.Uint(), len(r.Bytes()) == 0})
		return true
	})
	return versions, err
}

// Text returns a version's definition. That of a deletion has no source.
func (n *Node) Text(v Version) (project.Definition, error) {
	value, err := n.store.Get(v.key())
	if value == nil && err == nil {
		err = Refuse(ErrNotFound, "the %s %.100q has no version %d", v.Kind, v.Name, v.Number)
	}
	if err != nil {
		return project.Definition{}, err
	}
	r := wire.NewReader(value)
	r.Uint()
	return project.Definition{Kind: v.Kind, Name: v.Name, Source: r.Str(), Rows: r.Str()}, r.Err()
}

// Texts returns the definitions that a revision left in force, in order.
func (n *Node) Texts(revision uint64) ([]project.Definition, error) {
	contents, err := n.Contents(revision)
	texts := make([]project.Definition, len(contents))
	for i := 0; i < len(contents) && err == nil; i++ {
		texts[i], err = n.Text(contents[i])
	}
	return texts, err
}

// ProjectAt returns the project of a revision: the live one, or else one that is detached.
func (n *Node) ProjectAt(revision uint64) (*project.Project, error) {
	if e := n.Edition(); e.Revision == revision && e.Project != nil {
		return e.Project, nil
	}
	texts, err := n.Texts(revision)
	if err != nil {
		return nil, err
	}
	p, mistakes := project.Detached(texts)
	if len(mistakes) > 0 {
		return nil, fmt.Errorf("revision %d cannot be read by this Eddy: %w", revision, mistakes)
	}
	return p, nil
}

// loadRevisions gives the node an edition that has only a history.
func (n *Node) loadRevisions() (err error) {
	e := &Edition{}
	n.edition.Store(e)
	err = eachJSON(n, newKey(revisionKey), func(_ []byte, r *Revision) {
		e.Revision, e.positions, e.publishes = r.Number, append(e.positions, r.Position), append(e.publishes, r.Publishes)
	})
	if err == nil {
		e.Contents, err = n.Contents(e.Revision)
	}
	return err
}

// editsBetween returns what makes next of was, as for [project.Edit].
func editsBetween(was, next []project.Definition) (edits []project.Definition) {
	left := map[string]project.Definition{}
	for _, d := range was {
		left[d.String()] = d
	}
	for _, d := range next {
		if left[d.String()] != d {
			edits = append(edits, d)
		}
		delete(left, d.String())
	}
	for _, d := range was {
		if _, gone := left[d.String()]; gone {
			edits = append(edits, project.Definition{Kind: d.Kind, Name: d.Name})
		}
	}
	return edits
}

// record stores a revision that makes those edits, and gives next its history.
func (n *Node) record(r *Revision, edits []project.Definition, next *Edition) {
	r.Number, r.Time = next.Revision+1, n.engine.Now()
	versions := map[string]Version{}
	for _, v := range next.Contents {
		versions[v.Kind+" "+v.Name] = v
	}
	for _, d := range edits {
		v, prefix := Version{d.Kind, d.Name, 1, r.Number, d.Source == ""}, newKey(definitionKey, d.Kind, d.Name)
		n.tx.Scan(prefix, prefix.end(), true, func(k, _ []byte) bool { v.Number = lastNumber(k) + 1; return false })
		n.tx.Set(v.key(), wire.AppendBytes(wire.AppendBytes(wire.AppendUint(nil, r.Number), d.Source), d.Rows))
		action := "definition.change"
		if _, had := versions[d.String()]; v.Deleted {
			action = "definition.remove"
		} else if !had {
			action = "definition.add"
		}
		n.auditOnce(r.Author, action, d.String(), r.Comment)
		r.Edits, versions[d.String()] = append(r.Edits, v), v
	}
	next.Revision, next.positions, next.Contents = r.Number, append(slices.Clip(next.positions), r.Position), nil
	r.Publishes = publishes(next.Project)
	next.publishes = append(slices.Clip(next.publishes), r.Publishes)
	for _, d := range next.Project.Documents {
		if d.Portable() {
			next.Contents = append(next.Contents, versions[d.Kind+" "+d.Name.Value])
		}
	}
	n.setJSON(newKey(revisionKey).number(r.Number), r)
	n.setJSON(newKey(contentsKey).number(r.Number), next.Contents)
}
