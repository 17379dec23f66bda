package eddy

import (
	"log/slog"
	"os"

	"example.com/eddy/internal/postgres"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/remote"
	"example.com/eddy/internal/webhook"
)

// connections are what agents and lookups call. Nothing is contacted before its first call.
type connections struct {
	webhooks  *webhook.Client
	databases *postgres.Client
	tables    map[string]*remote.Table
}

// connect returns connections that are to be closed, even if there are mistakes.
func connect(p *project.Project, stage string, log *slog.Logger) (*connections, project.Diagnostics) {
	webhooks, mistakes := webhook.New(p, stage, os.LookupEnv)
	databases, more := postgres.New(p, stage, os.LookupEnv, log)
	c := &connections{webhooks, databases, map[string]*remote.Table{}}
	for _, def := range p.Tables {
		if def.Query.Set() {
			c.tables[def.Name.Value] = databases.Table(def)
		} else if def.Connection.Set() {
			c.tables[def.Name.Value] = webhooks.Table(def)
		}
	}
	return c, append(mistakes, more...)
}

func (c *connections) close() {
	c.webhooks.Close()
	c.databases.Close()
}
