package eddy

import (
	"cmp"
	"context"
	"os"

	"example.com/eddy/internal/checked"
	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/registry"
	"example.com/eddy/internal/store"
)

// readFolder refuses a project's mistakes at once, unless stored definitions may make them good.
func (e *Engine) readFolder(path string, options Options) (*project.Folder, error) {
	folder, err := checked.Folder(path, options.Bindings)
	if folder == nil || len(folder.Unreadable) > 0 {
		return nil, err
	}
	if wrongStage := folder.Project.CheckStage(options.Stage); err == nil && wrongStage != nil {
		return nil, wrongStage
	} else if err == nil {
		err = e.admit(folder.Project)
	}
	if stored, _ := os.ReadDir(options.Data); len(stored) > 0 {
		return folder, nil
	}
	return folder, err
}

// openNode starts the node on what is stored, with what has changed in the folder.
func (e *Engine) openNode(ctx context.Context, folder *project.Folder, options Options) (err error) {
	beginning := registry.Beginning{Folder: folder, Admit: e.admit, RequireApproval: options.RequireApproval, Log: e.log, Shared: e.replica != nil}
	choose := func(n *node.Node) (c node.Change, err error) {
		if e.mesh.Leads() {
			c, err = beginning.Choose(n)
		} else {
			c, err = e.shuffle.Beginning(ctx, n)
		}
		if err != nil {
			return c, err
		}
		if err := c.Project.CheckStage(options.Stage); err != nil {
			return c, err
		}
		l, err := e.link(c.Project)
		if err == nil {
			e.links.Store(l)
			e.used, c.Links = append(e.used, l.outside), l.forNode(e)
		}
		return c, err
	}
	for again := true; again; again = beginning.Retry(err) {
		e.node, err = node.OpenWith(node.Options{
			Store: store.Options{Dir: options.Data, FilterBytes: cmp.Or(options.IDMemory, DefaultIDMemory) / e.mesh.Count(), Replica: e.replica}, Log: e.log,
			MaxState: options.MaxState, MinFree: options.MinFree, Rebuild: options.Rebuild, Rereader: intake.Rereader,
			Place: e.mesh.Place, Abroad: e.shuffle.Abroad,
		}, choose)
	}
	if err != nil {
		for _, outside := range e.used {
			outside.close()
		}
	}
	return beginning.Locate(err)
}
