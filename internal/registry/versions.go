package registry

import (
	"cmp"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/suggest"
)

// Version is one version of a definition.
type Version struct {
	node.Version
	node.Authorship
	Time event.Time
	// Change is the id of the change that made it.
	Change    uint64
	FromFiles bool
	// Source is "" for a deletion.
	Source string
	// RowsDiff is what it changed in the rows of a table's file.
	RowsDiff string
}

// Entry is a live definition. One that is read from the server's own disk has no version.
type Entry struct {
	*project.Document
	Version Version
	Usages  []project.Usage
}

// committed returns the live edition once its revision can be read: it is published a moment before.
func (r *Registry) committed() (*node.Edition, error) {
	live := r.node.Edition()
	if _, err := r.node.Revision(live.Revision); err == nil || live.Revision == 0 {
		return live, nil
	}
	return live, r.node.Remember(nil, "", "", "", "")
}

// Definitions returns the live definitions and their revision.
func (r *Registry) Definitions() (entries []Entry, revision uint64, err error) {
	live, err := r.committed()
	if err != nil {
		return nil, 0, err
	}
	usages, revisions := live.Project.Usages(), map[uint64]*node.Revision{}
	for _, d := range live.Project.Documents {
		entry := Entry{Document: d, Usages: usages[d.Kind+" "+d.Name.Value]}
		if d.Portable() {
			v := liveVersion(live.Contents, d.Kind, d.Name.Value)
			if revisions[v.Revision] == nil {
				if revisions[v.Revision], err = r.node.Revision(v.Revision); err != nil {
					return nil, 0, err
				}
			}
			entry.Version = versionOf(v, revisions[v.Revision], d.Definition())
		}
		entries = append(entries, entry)
	}
	return entries, live.Revision, nil
}

// Definition returns one of [Registry.Definitions].
func (r *Registry) Definition(kind, name string) (Entry, error) {
	entries, _, err := r.Definitions()
	if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Kind == kind && e.Name.Value == name }); i >= 0 {
		return entries[i], nil
	}
	return Entry{}, cmp.Or(err, missing(r.node.Edition(), kind, name))
}

func versionOf(v node.Version, revision *node.Revision, d project.Definition) Version {
	version := Version{Version: v, Authorship: revision.Authorship, Time: revision.Time, Source: d.Source}
	version.Change, version.FromFiles = originOf(revision.Authorship)
	return version
}

// eachVersion visits a definition's versions, oldest first.
func eachVersion(n *node.Node, kind, name string, visit func(Version, project.Definition)) error {
	versions, err := n.Versions(kind, name)
	if err != nil {
		return err
	}
	for _, v := range versions {
		d, err := n.Text(v)
		if err != nil {
			return err
		}
		revision, err := n.Revision(v.Revision)
		if err != nil {
			return err
		}
		visit(versionOf(v, revision, d), d)
	}
	return nil
}

// Versions returns all that a definition has had, oldest first. It may have been deleted.
func (r *Registry) Versions(kind, name string) (versions []Version, err error) {
	live, err := r.committed()
	if err != nil {
		return nil, err
	}
	var before project.Definition
	err = eachVersion(r.node, kind, name, func(v Version, d project.Definition) {
		v.RowsDiff = rowsDiff(before, d)
		versions, before = append(versions, v), d
	})
	if err == nil && versions == nil && !onDisk(live, kind, name) {
		err = missing(live, kind, name)
	}
	return versions, err
}

func onDisk(live *node.Edition, kind, name string) bool {
	return slices.ContainsFunc(live.Project.Documents, func(d *project.Document) bool { return d.Kind == kind && d.Name.Value == name && !d.Portable() })
}

func missing(live *node.Edition, kind, name string) error {
	if onDisk(live, kind, name) {
		return node.Refuse(node.ErrInvalid, "the %s %s is read from the server's own disk: change it there, and restart", kind, name)
	}
	var names []string
	for _, v := range live.Contents {
		if v.Kind == kind {
			names = append(names, v.Name)
		}
	}
	if fix := suggest.Fix(name, names); fix != "" {
		return node.Refuse(node.ErrNotFound, "there is no %.20s named %.100q: %s", kind, name, fix)
	}
	return node.Refuse(node.ErrNotFound, "there is no %.20s named %.100q", kind, name)
}
