package registry

import (
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"example.com/eddy/internal/checked"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/threeway"
)

// Beginning chooses the project that a server starts with: the stored one, with what its folder has changed.
type Beginning struct {
	// Folder has no mistakes that are unreadable.
	Folder          *project.Folder
	Admit           func(*project.Project) error
	RequireApproval bool
	// Shared says that other nodes, with other folders, start this data too. Then only a new project comes from the folder.
	Shared bool
	Log    *slog.Logger

	// merged says that the last choice had edits from the folder, and definitions that the folder lacks.
	merged bool
	// refusal is why the folder is not applied.
	refusal error
}

// Retry reports whether a start that has failed so can be made again, without the folder's edits.
// Where the folder is all that there is to the project, a mistake is its own, and stops the start.
func (b *Beginning) Retry(err error) bool {
	if !b.merged || !errors.As(err, new(project.Diagnostics)) {
		return false
	}
	b.merged, b.refusal = false, errors.New("with what the server has changed, it has a mistake: "+Summary(b.Locate(err))+". Run `eddy pull`, and mend it")
	return true
}

// Locate points an error's mistakes at the folder's files.
func (b *Beginning) Locate(err error) error {
	if mistakes, are := errors.AsType[project.Diagnostics](err); are {
		return b.Folder.Locate(mistakes)
	}
	return err
}

// Choose is for [node.OpenWith]. The change has no links yet.
func (b *Beginning) Choose(n *node.Node) (node.Change, error) {
	checkout, err := threeway.CheckoutOf(b.Folder)
	if err != nil {
		b.Log.Warn("the folder's record is passed over", "error", err)
	}
	own, err := ownRecord(n)
	if err != nil {
		return node.Change{}, err
	}
	if own.Bases != nil {
		own.Place = checkout.Place // It is the server's folder wherever it lies now.
	}
	standings, err := compare(n, checkout, own, node.ServerActor)
	if err != nil {
		return node.Change{}, err
	}
	stored, err := n.Texts(n.Edition().Revision)
	if err != nil {
		return node.Change{}, err
	}
	local := b.Folder.Project.Definitions()
	edits, sent, err := b.edits(n, local, standings)
	if err != nil {
		return node.Change{}, err
	}
	definitions := inOrderOf(local, project.Edit(stored, edits))
	b.merged = len(edits) > 0 && !slices.Equal(definitions, local)
	p, _, err := checked.With(b.Folder.Project, definitions)
	if err == nil {
		err = b.Admit(p)
	}
	if err != nil {
		return node.Change{}, err
	}
	c := &Change{ID: 1, Author: node.ServerActor, Comment: "at start, from its files", FromFiles: true, Edits: editsOf(n.Edition().Contents, stored, edits)}
	if err := eachChange(n, func(last *Change) bool { c.ID = last.ID + 1; return false }); err != nil {
		return node.Change{}, err
	}
	c.seal()
	record, _ := json.Marshal(folderRecord{format, checkout.After(own, standings, sent)})
	return node.Change{Project: p, Authorship: c.authorship(), Memos: func(revision *node.Revision) node.Memos {
		memos := node.Memos{}
		if revision != nil {
			c.Time = revision.Time
			memos = c.applied(revision)
		}
		if b.refusal == nil {
			memos[folderMemo] = record
		}
		return memos
	}}, nil
}

// edits returns those of the folder that the start is to apply, and logs how it stands. sent
// also has those that are left to a change that was cut short, and resumes under its author's name.
func (b *Beginning) edits(n *node.Node, local []project.Definition, standings []threeway.Standing) (edits, sent []project.Definition, err error) {
	if b.refusal == nil {
		sent, b.refusal = threeway.Edits(local, standings, false)
	}
	edits = slices.Clone(sent)
	warming, err := cutShort(n)
	if warming != nil {
		edits = slices.DeleteFunc(edits, func(d project.Definition) bool {
			return slices.ContainsFunc(warming.Edits, func(e Edit) bool { return e.definition() == d })
		})
	}
	if b.Shared && len(edits) > 0 && n.Edition().Revision > 0 {
		edits, b.refusal = nil, errors.New("a cluster's definitions change through its API: use `eddy apply`")
	}
	// Nobody can say who has edited the folder, so nobody could approve it as someone else. A new server has nobody to ask.
	if isNew := n.Edition().Revision == 0 && len(n.Tokens()) == 0; b.RequireApproval && len(edits) > 0 && !isNew {
		edits, b.refusal = nil, errors.New("changes need approval: submit it with `eddy apply`")
	}
	if len(local) == 0 && n.Edition().Revision == 0 {
		b.Log.Warn("the project has no definitions yet: add them in the console, or with `eddy apply`", "folder", b.Folder.Path)
	}
	if b.refusal != nil {
		b.Log.Warn("the folder is not applied, and the stored project runs", "folder", b.Folder.Path, "why", b.refusal.Error())
	}
	var behind []string
	for _, s := range standings {
		if s.Changed == threeway.Server {
			behind = append(behind, s.String())
		}
	}
	if behind != nil {
		b.Log.Warn("the server has later versions than the folder, and keeps them: run `eddy pull`", "definitions", strings.Join(behind, ", "))
	}
	return edits, sent, err
}

// cutShort returns the change that was warming when the server stopped, with its rows, or nil.
func cutShort(n *node.Node) (warming *Change, err error) {
	err = eachChange(n, func(c *Change) bool {
		if c.State == Warming {
			warming = c
		}
		return warming == nil
	})
	if warming == nil {
		return nil, err
	}
	return warming, loadRows(n, warming)
}

// inOrderOf puts definitions in the order of a folder's, and the others after them.
func inOrderOf(local, definitions []project.Definition) []project.Definition {
	rank := map[string]int{}
	for i, d := range local {
		rank[d.String()] = i - len(local)
	}
	slices.SortStableFunc(definitions, func(a, b project.Definition) int { return rank[a.String()] - rank[b.String()] })
	return definitions
}
