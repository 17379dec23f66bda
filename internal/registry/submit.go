package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/checked"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
)

// Proposal is a definition as it is to be, as for [project.Edit], and the version that it started from, or 0 for a new one.
type Proposal struct {
	project.Definition
	Base uint64
}

// Request is who asks for a change, and how.
type Request struct {
	By                node.Token
	Comment           string
	FromFiles, DryRun bool
}

// Submit checks a change and starts it. It returns one that is planned, waiting or warming: see [Registry.Await].
func (r *Registry) Submit(ctx context.Context, request Request, proposals []Proposal) (_ *Change, err error) {
	c := &Change{Author: request.By.Name, Comment: strings.TrimSpace(request.Comment), FromFiles: request.FromFiles, State: Warming}
	for _, p := range proposals {
		c.Edits = append(c.Edits, Edit{Kind: p.Kind, Name: p.Name, Base: p.Base, After: p.Source, rows: p.Rows})
	}
	if err := mayChange(request.By, c); err != nil {
		return nil, err
	}
	switch {
	case request.DryRun:
		c.State = Planned
	case c.Comment == "":
		return nil, node.Refuse(node.ErrInvalid, "a change needs a comment: say why it is made")
	case r.options.RequireApproval:
		c.State = Waiting
	default:
		if err := r.takeTurn(ctx); err != nil {
			return nil, err
		}
		defer r.yieldTurn(&err)
	}
	p, err := r.check(c)
	if err != nil {
		return nil, err
	}
	c.Time = event.Time(time.Now().UnixNano())
	for _, t := range r.node.Tokens() { // They are older than the change, even if the clock was set back.
		c.Time = max(c.Time, t.Created)
	}
	if c.seal(); c.State == Planned {
		return c, nil
	}
	r.deciding.Lock()
	defer r.deciding.Unlock()
	if c.State == Waiting && len(r.waiting) >= maxWaiting {
		return nil, node.Refuse(node.ErrConflict, "%d changes wait for approval, which is the limit: approve, reject or cancel some", maxWaiting)
	}
	r.lastID++
	c.ID = r.lastID
	if err := r.start(c, p, c.Author, "change.submit", c.Comment); err != nil {
		return nil, err
	}
	if c.State == Waiting {
		r.waiting[c.ID] = true
	}
	return c, nil
}

// yieldTurn gives the turn back if the change has not started.
func (r *Registry) yieldTurn(err *error) {
	if *err != nil {
		<-r.turn
	}
}

// start stores a change and, if it is warming, launches it. The caller is deciding.
func (r *Registry) start(c *Change, p *project.Project, actor, action, detail string) error {
	if r.closing.Err() != nil {
		return node.ErrClosed
	}
	if err := r.save(c, actor, action, detail); err != nil {
		return err
	}
	if c.State == Warming {
		r.launch(*c, p)
	}
	return nil
}

func mayChange(t node.Token, c *Change) error {
	if c.changesTopics() && t.Role != node.Admin {
		return node.Refuse(ErrForbidden, "only an admin changes topics, and the token %s has the role %s", t.Name, t.Role)
	}
	return nil
}

// check holds a change against the live project. It leaves the edits that change something,
// as they would be stored, gives it its effects, and returns the project that it makes.
func (r *Registry) check(c *Change) (*project.Project, error) {
	live := r.node.Edition()
	var edits []project.Definition
	for _, e := range c.Edits {
		if slices.ContainsFunc(edits, e.definition().Is) {
			return nil, node.Refuse(node.ErrInvalid, "the %s %.100q is edited twice: give it once", e.Kind, e.Name)
		}
		if err := r.checkBase(live, e); err != nil {
			return nil, err
		}
		edits = append(edits, e.definition())
	}
	was := live.Project.Definitions()
	p, _, err := checked.With(live.Project, project.Edit(was, edits))
	// With other edits, or from a folder, a deletion may be made good: an event's fields can be inferred, or another strategy can emit it.
	if err != nil || !c.FromFiles && !slices.ContainsFunc(edits, func(d project.Definition) bool { return d.Source != "" }) {
		err = cmp.Or(checkUnused(live.Project, edits), err)
	}
	if err == nil && r.options.Admit != nil {
		err = r.options.Admit(p)
	}
	if err != nil {
		return nil, err
	}
	plan, err := r.node.Plan(p)
	if err != nil {
		return nil, err
	}
	if r.node.Edition() != live { // Only for a caller without the turn. Each lap needs another change to have ended.
		return r.check(c)
	}
	if len(plan.Edits) == 0 && c.State != Planned {
		return nil, node.Refuse(node.ErrInvalid, "this changes nothing: the live definitions are the same")
	}
	c.Edits, c.Effects, c.Notes = editsOf(live.Contents, was, plan.Edits), plan.Effects, plan.Notes
	return p, nil
}

// recheck is check for a stored change.
func (r *Registry) recheck(c *Change) (*project.Project, error) {
	if err := loadRows(r.node, c); err != nil {
		return nil, err
	}
	return r.check(c)
}

func editsOf(contents []node.Version, was, definitions []project.Definition) (edits []Edit) {
	for _, d := range definitions {
		var before project.Definition
		if i := slices.IndexFunc(was, d.Is); i >= 0 {
			before = was[i]
		}
		edits = append(edits, Edit{
			Kind: d.Kind, Name: d.Name, Base: liveVersion(contents, d.Kind, d.Name).Number,
			Before: before.Source, After: d.Source, RowsDiff: rowsDiff(before, d), rows: d.Rows,
		})
	}
	return edits
}

// liveVersion returns the zero version for a definition that is not there.
func liveVersion(contents []node.Version, kind, name string) node.Version {
	if i := slices.IndexFunc(contents, func(v node.Version) bool { return v.Kind == kind && v.Name == name }); i >= 0 {
		return contents[i]
	}
	return node.Version{}
}

func (r *Registry) checkBase(live *node.Edition, e Edit) error {
	now := liveVersion(live.Contents, e.Kind, e.Name)
	switch {
	case now.Number == 0 && e.Base == 0 && e.After == "":
		return missing(live, e.Kind, e.Name)
	case now.Number == e.Base:
		return nil
	case e.Base == 0:
		return node.Refuse(node.ErrConflict, "the %s %s is there already, at version %d: edit that version, or choose another name", e.Kind, e.Name, now.Number)
	}
	versions, err := r.node.Versions(e.Kind, e.Name)
	if err != nil || len(versions) == 0 {
		return cmp.Or(err, node.Refuse(node.ErrConflict, "the %s %.100q has no version %d: the base of a new definition is 0", e.Kind, e.Name, e.Base))
	}
	last, verb := versions[len(versions)-1], "changed"
	if last.Deleted && last.Number == e.Base && e.After != "" {
		return nil
	} else if last.Deleted {
		verb = "deleted"
	}
	revision, err := r.node.Revision(last.Revision)
	if err != nil {
		return err
	}
	return node.Refuse(node.ErrConflict, "this edit of the %s %s started from version %d, but %s has %s it in version %d: make the edit again from there",
		e.Kind, e.Name, e.Base, revision.Author, verb, last.Number)
}

// checkUnused refuses the deletion of what is used by a definition that the change leaves as it is.
func checkUnused(live *project.Project, edits []project.Definition) error {
	if !slices.ContainsFunc(edits, func(d project.Definition) bool { return d.Source == "" }) {
		return nil
	}
	usages := live.Usages()
	for _, d := range edits {
		var users []string
		for _, u := range usages[d.String()] {
			user := project.Definition{Kind: u.Kind, Name: u.Name}
			if d.Source == "" && d.Kind != "namespace" && !slices.ContainsFunc(edits, user.Is) && !slices.Contains(users, user.String()) {
				users = append(users, user.String())
			}
		}
		if users != nil {
			return node.Refuse(node.ErrConflict, "the %s is used by %s: change or delete those first, or in the same change", d, strings.Join(users, ", "))
		}
	}
	return nil
}

// Rollback makes an earlier version's text the next version. base is as in a [Proposal].
func (r *Registry) Rollback(ctx context.Context, request Request, kind, name string, version, base uint64) (*Change, error) {
	d, err := r.node.Text(node.Version{Kind: kind, Name: name, Number: version})
	if err != nil {
		return nil, err
	}
	request.Comment = cmp.Or(strings.TrimSpace(request.Comment), fmt.Sprint("roll back to version ", version))
	return r.Submit(ctx, request, []Proposal{{d, base}})
}

// Copy adds a definition that is like another: see [project.Definition.Copy].
func (r *Registry) Copy(ctx context.Context, request Request, kind, name, newName string, shadow bool) (*Change, error) {
	live := r.node.Edition()
	definitions := live.Project.Definitions()
	i := slices.IndexFunc(definitions, project.Definition{Kind: kind, Name: name}.Is)
	switch {
	case i < 0:
		return nil, missing(live, kind, name)
	case shadow && kind != "strategy":
		return nil, node.Refuse(node.ErrInvalid, "only a strategy can be a shadow")
	case kind == "strategy" && live.Project.Strategy(newName) == nil && r.node.Definition(newName) != nil:
		return nil, node.Refuse(node.ErrConflict, "there is already an event named %s, into which the copy would emit: choose another name", newName)
	}
	request.Comment = cmp.Or(strings.TrimSpace(request.Comment), "copy of "+name)
	return r.Submit(ctx, request, []Proposal{{Definition: definitions[i].Copy(newName, shadow)}})
}
