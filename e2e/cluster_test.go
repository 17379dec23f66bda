//go:build servers

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Shops is ordered, and like the bundle it is keyed by something other than the reference.
const clusterProject = `
kind: table
name: Limits
key: Shop
fields: {Shop: string, Limit: int}
---
kind: event
name: Payment
id: ID
time: At
reference: Card
fields: {ID: string, Card: string, Shop: string, At: time, Amount: int}
---
kind: event
name: Review
fields: {Shop: string, Size: int}
---
kind: strategy
name: Spender
from: Payment
key: Card
steps:
  - {window: sliding, size: 5m, aggregate: {Total: sum(Amount)}}
  - filter: Total > 900
emit: {fields: {ID: ID, Card: Card, Shop: Shop, Total: Total}}
---
kind: strategy
name: Shops
from: Payment
key: Shop
ordered: true
steps:
  - {window: sliding, size: 1m, aggregate: {Total: sum(Amount)}}
  - {lookup: Limits, key: Shop, as: Own}
  - filter: Total > (Own.Limit ?? 0)
emit: {fields: {ID: ID, Shop: Shop, Total: Total}}
---
kind: agent
name: Gather
trigger: Spender
bundle: {by: Shop, max: 3}
do:
  - {publish: Review, fields: {Shop: Shop, Size: len(bundle)}}
`

// testCluster is the nodes that a load balancer would know.
type testCluster struct {
	t       *testing.T
	project string
	flags   []string
	env     []string

	mu    sync.Mutex
	nodes []*server
}

func (c *testCluster) join(data string) *server {
	c.t.Helper()
	cmd := serveCommand(c.t, c.project, data, c.flags...)
	cmd.Env = append(cmd.Env, c.env...)
	s := listening(c.t, cmd)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.nodes = append(c.nodes, s)
	return s
}

func (c *testCluster) drop(s *server) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.nodes = slices.DeleteFunc(c.nodes, func(other *server) bool { return other == s })
}

func (c *testCluster) any() *server {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.nodes[rand.IntN(len(c.nodes))]
}

// settled waits until the cluster has just these nodes, and returns its first partition's owner.
func (c *testCluster) settled() (owner *server) {
	c.t.Helper()
	eventually(c.t, "the cluster to settle", func() bool {
		type node struct{ URL, State string }
		type partition struct {
			Settled bool
			Owner   struct{ Node string }
		}
		var answer struct {
			Nodes      []node
			Partitions []partition
		}
		if _, text, err := c.any().try(http.MethodGet, "/v1/cluster", ""); err != nil || json.Unmarshal([]byte(text), &answer) != nil {
			return false
		}
		for _, s := range c.nodes {
			if !slices.Contains(answer.Nodes, node{s.url, "up"}) {
				return false
			} else if answer.Partitions[0].Owner.Node == s.url {
				owner = s
			}
		}
		return len(answer.Nodes) == len(c.nodes) && !slices.ContainsFunc(answer.Partitions, func(p partition) bool { return !p.Settled })
	})
	return owner
}

func (s *server) data() string { return s.cmd.Args[slices.Index(s.cmd.Args, "--data")+1] }

// A step is a call that may be made again until it is acknowledged.
type step struct{ path, body string }

const paymentsPerStep = 20

// amounts has a key that no strategy had before, and a window that is open until the end.
const amounts = "{kind: strategy, name: Amounts, from: Payment, key: Amount, steps: [{window: tumbling, size: 1d, aggregate: {Payments: count()}}]}"

// stepOf gives the traffic. The edit changes a window and adds a strategy, so both are warmed.
func stepOf(i int) step {
	random := rand.New(rand.NewPCG(uint64(i), 7))
	switch {
	case i == 12:
		source := strings.Replace(strings.Split(clusterProject, "---\n")[3], "5m", "7m", 1)
		body, _ := json.Marshal(map[string]any{"comment": "wider", "edits": []any{
			map[string]any{"kind": "strategy", "name": "Spender", "source": source, "base": 1},
			map[string]any{"kind": "strategy", "name": "Amounts", "source": amounts, "base": 0},
		}})
		return step{"/v1/changes?wait=true", string(body)}
	case i%9 == 4:
		return step{"/v1/tables/Limits/rows", fmt.Sprintf(`{"Shop":"s%d","Limit":%d}`, random.IntN(5), random.IntN(900))}
	}
	var body strings.Builder
	for n := i * paymentsPerStep; n < (i+1)*paymentsPerStep; n++ {
		fmt.Fprintf(&body, `{"ID":"p%d","Card":"c%d","Shop":"s%d","At":%q,"Amount":%d}`+"\n",
			n, random.IntN(20), random.IntN(5), time.Unix(1_700_000_000+int64(n), 0).UTC().Format(time.RFC3339), random.IntN(100))
	}
	return step{"/v1/streams/Payment", body.String()}
}

// results are all that a user could see once every window has closed, but for ids, arrivals and their order.
func (s *server) results() (all []string) {
	s.call(http.MethodPost, "/v1/advance", `{"to":"2024-01-01"}`)
	for _, name := range []string{"Payment", "Spender", "Shops", "Amounts", "Review"} {
		events := s.events("status=accepted&event=" + name)
		if len(events) == 0 {
			s.t.Errorf("the traffic has made no %s", name)
		}
		for _, e := range events {
			if name == "Review" {
				e.Time = ""
			}
			all = append(all, name+e.Time+string(e.Data))
		}
	}
	slices.Sort(all)
	return all
}

func TestOneMachinesDataMovesIntoAClusterOverTLSAndSASL(t *testing.T) {
	b, project, data := newBroker(t).start(t), file(t, "project.yaml", clusterProject), t.TempDir()
	alone := serve(t, project, data)
	for i := range 12 {
		alone.call(http.MethodPost, stepOf(i).path, stepOf(i).body)
	}
	connection := file(t, "kafka.yaml", fmt.Sprintf(
		"kind: connection\nname: Hub\nkafka:\n  brokers: [127.0.0.1:%s]\n  tls: {ca: %q}\n  sasl: {mechanism: SCRAM-SHA-512, username: %s, password: %s}\n",
		b.tls, b.ca, kafkaUser, kafkaPassword))
	flags := []string{"--cluster", connection, "--cluster-name", "moved"}
	importing := func() *process {
		return start(t, eddy(t, append([]string{"cluster", "import", data, "--partitions", "3"}, flags...)...))
	}
	importing().ends(1, "another server is using it")
	alone.stop()
	start(t, serveCommand(t, project, data, flags...)).ends(1, "eddy cluster import")
	importing().ends(0)
	importing().ends(1, "has data already")

	// A folder that differs must not undo what the cluster has.
	c := &testCluster{t: t, project: file(t, "project.yaml", strings.Replace(clusterProject, "> 900", "> 5", 1)), flags: flags}
	c.join(t.TempDir())
	c.join(t.TempDir())
	c.settled()
	stranger := serveCommand(t, project, t.TempDir(), flags...)
	stranger.Env = append(stranger.Env, "EDDY_TOKEN=another-token-of-the-tests")
	start(t, stranger).ends(1, "another admin token")

	alone = serve(t, project, data)
	for i := 11; i < 30; i++ { // The first are duplicates.
		alone.call(http.MethodPost, stepOf(i).path, stepOf(i).body)
		c.any().call(http.MethodPost, stepOf(i).path, stepOf(i).body)
	}
	wantEqual(t, "the results", strings.Join(c.any().results(), "\n"), strings.Join(alone.results(), "\n"))
}
