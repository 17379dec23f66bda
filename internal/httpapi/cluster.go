package httpapi

import (
	"context"

	"example.com/eddy/internal/cluster"
)

// Survey is what the members of a cluster have said of themselves.
type Survey = cluster.Survey

// Cluster is the nodes that keep the data, and where each partition is.
type Cluster struct {
	Name       string             `json:"name,omitempty" doc:"A server that runs alone has none, and no nodes or partitions."`
	Nodes      []ClusterNode      `json:"nodes"`
	Partitions []ClusterPartition `json:"partitions"`
}

// ClusterNode is how one node is doing.
type ClusterNode struct {
	URL      string `json:"url"`
	Version  string `json:"version,omitempty"`
	State    string `json:"state" enum:"up,unreachable"`
	Owns     int    `json:"owns" doc:"How many partitions it is the owner of."`
	StandsBy int    `json:"standsBy" doc:"How many it is the standby of."`
	Problem  string `json:"problem,omitempty"`
}

// ClusterPartition is where one partition is.
type ClusterPartition struct {
	Partition int           `json:"partition"`
	Term      uint64        `json:"term" doc:"It rises at each takeover, and starts again once all nodes have been stopped."`
	Settled   bool          `json:"settled" doc:"Its owner runs it, its standby has caught up, and it is to stay with them."`
	Owner     *ClusterCopy  `json:"owner,omitempty"`
	Standby   *ClusterCopy  `json:"standby,omitempty" doc:"A cluster of one node has none."`
	Others    []ClusterCopy `json:"others,omitempty" doc:"Copies that are on their way in or out."`
	MovingTo  string        `json:"movingTo,omitempty" doc:"The node that is to own it, once that has caught up."`
}

// ClusterCopy is how one node is doing with one partition.
type ClusterCopy struct {
	Node       string  `json:"node" doc:"Its URL."`
	State      string  `json:"state" enum:"running,recovering,restoring,catchingUp,following,unreachable"`
	Commit     uint64  `json:"commit" doc:"The number of the last that it has."`
	LagCommits uint64  `json:"lagCommits" doc:"How many it is behind the newest copy."`
	LagSeconds float64 `json:"lagSeconds" doc:"How much older its last commit is than that one's."`
	Problem    string  `json:"problem,omitempty"`
}

func (a *API) routeCluster(survey func(context.Context) Survey) {
	handle(a, route{id: "getCluster", pattern: "GET /v1/cluster", who: readers, summary: "List the cluster's nodes and partitions, with their lag"},
		func(x *exchange, _ *none) (Cluster, error) {
			if survey == nil {
				return describeCluster(Survey{}), nil
			}
			return describeCluster(survey(x.context())), nil
		})
}

func describeCluster(s Survey) Cluster {
	c, owns, standsBy := Cluster{Name: s.Name, Partitions: []ClusterPartition{}}, map[string]int{}, map[string]int{}
	for number, p := range s.Partitions {
		c.Partitions = append(c.Partitions, describePartition(number, p))
		if p.Owner != nil {
			owns[p.Owner.URL]++
		}
		if p.Standby != nil {
			standsBy[p.Standby.URL]++
		}
	}
	c.Nodes = each(s.Nodes, func(n cluster.NodeStatus) ClusterNode {
		one := ClusterNode{URL: n.URL, Version: n.Version, State: "up", Owns: owns[n.URL], StandsBy: standsBy[n.URL], Problem: n.Problem}
		if !n.Reachable {
			one.State = string(cluster.Unreachable)
		}
		return one
	})
	return c
}

func describePartition(number int, p cluster.PartitionStatus) ClusterPartition {
	describe := func(c cluster.CopyStatus) ClusterCopy {
		one := ClusterCopy{Node: c.URL, State: string(c.State), Commit: c.Stamp.Number, Problem: c.Problem}
		if c.State != cluster.Unreachable {
			if one.LagCommits = p.Newest.Number - c.Stamp.Number; c.Stamp.Number > 0 {
				one.LagSeconds = p.Newest.Arrival.Sub(c.Stamp.Arrival).Seconds()
			}
		}
		return one
	}
	one := ClusterPartition{Partition: number, Term: p.Term, Settled: p.Settled, Others: each(p.Others, describe), MovingTo: p.Heir}
	if p.Owner != nil {
		one.Owner = new(describe(*p.Owner))
	}
	if p.Standby != nil {
		one.Standby = new(describe(*p.Standby))
	}
	return one
}
