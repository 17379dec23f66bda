package httpapi

import (
	"context"
	"slices"

	"example.com/eddy/internal/cluster"
)

// Survey is what the members of a cluster have said of themselves.
type Survey struct {
	Name  string
	Term  uint64
	Nodes []cluster.Status
}

// Cluster is the nodes that keep the data.
type Cluster struct {
	Name  string        `json:"name,omitempty" doc:"A server that runs alone has none, and no nodes."`
	Term  uint64        `json:"term" doc:"It rises at each takeover, and starts again once all nodes have been stopped."`
	Nodes []ClusterNode `json:"nodes"`
}

// ClusterNode is how one node is doing.
type ClusterNode struct {
	URL        string  `json:"url"`
	Version    string  `json:"version,omitempty"`
	State      string  `json:"state" enum:"owner,standby,recovering,restoring,unreachable"`
	Commit     uint64  `json:"commit" doc:"The number of the last that it has."`
	LagCommits uint64  `json:"lagCommits" doc:"How many it is behind the owner."`
	LagSeconds float64 `json:"lagSeconds" doc:"How much older its last commit is than the owner's."`
	Problem    string  `json:"problem,omitempty"`
}

func (a *API) routeCluster(survey func(context.Context) Survey) {
	handle(a, route{id: "getCluster", pattern: "GET /v1/cluster", who: readers, summary: "List the cluster's nodes, with their lag"},
		func(x *exchange, _ *none) (Cluster, error) {
			var s Survey
			if survey != nil {
				s = survey(x.context())
			}
			var owner cluster.Status
			if i := slices.IndexFunc(s.Nodes, func(n cluster.Status) bool { return n.State == cluster.Owning }); i >= 0 {
				owner = s.Nodes[i]
			}
			return Cluster{s.Name, s.Term, each(s.Nodes, func(n cluster.Status) ClusterNode {
				one := ClusterNode{URL: n.URL, Version: n.Version, State: string(n.State), Commit: n.Stamp.Number, Problem: n.Problem}
				if n.State != cluster.Unreachable && n.Stamp.Number < owner.Stamp.Number {
					if one.LagCommits = owner.Stamp.Number - n.Stamp.Number; n.Stamp.Number > 0 {
						one.LagSeconds = owner.Stamp.Arrival.Sub(n.Stamp.Arrival).Seconds()
					}
				}
				return one
			})}, nil
		})
}
