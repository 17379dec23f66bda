package eddy

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/eddy/internal/cluster"
	"example.com/eddy/internal/httpapi"
	"example.com/eddy/internal/kafka"
	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/store"
)

// DefaultClusterName is that of a [Cluster] which is given none.
const DefaultClusterName = cluster.DefaultName

// Cluster says which cluster is meant, and how this program stands in it.
type Cluster struct {
	// Brokers are Kafka's, as host:port with commas between; or the path of a YAML
	// file that has one kafka connection, which can give TLS and SASL too.
	Brokers string
	// Name begins the names of the cluster's topics.
	Name string
	// Partitions is how many a new cluster has, for good. With zero, that is 16, and one that exists may have any number.
	Partitions int
	// Advertise is the URL at which the other nodes reach this one's [Member.ServeHTTP].
	Advertise string
	// Secret is the same on all nodes, which know each other by it. A new cluster takes it as its admin token.
	Secret string
	// Authorities, if not nil, sign the other nodes' certificates.
	Authorities *x509.CertPool
}

func (c Cluster) config(options Options) (config cluster.Config, err error) {
	p := &project.Project{Connections: []*project.Connection{{Kafka: &project.Kafka{Brokers: []project.Text{{Value: c.Brokers}}}}}}
	var mistakes project.Diagnostics
	if slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(c.Brokers))) {
		if p, mistakes, err = project.Load(c.Brokers); err != nil {
			return config, err
		} else if len(mistakes) > 0 {
			return config, mistakes
		}
	}
	if len(p.Connections) != 1 || p.Connections[0].At(options.Stage).Kafka == nil {
		return config, fmt.Errorf("%s must have one connection, and that to kafka", c.Brokers)
	}
	config = cluster.Config{
		Name: c.Name, Partitions: c.Partitions, URL: strings.TrimSuffix(c.Advertise, "/"), Secret: c.Secret, Authorities: c.Authorities,
		Dir: cmp.Or(options.Data, DefaultData), Version: Version(), Log: cmp.Or(options.Log, slog.Default()),
	}
	if config.Dial, mistakes = kafka.NewDialer(p.Connections[0].At(options.Stage).Kafka, os.LookupEnv); len(mistakes) > 0 {
		return config, mistakes
	}
	return config, p.CheckStage(options.Stage)
}

// Member is one node of a cluster. Its methods may be called from any goroutine.
type Member struct{ member *cluster.Member }

// Join is [Open] for one node of a cluster on Kafka. It returns once the brokers have answered.
// The nodes share the project's partitions, and take over those of one that fails. The project's
// definitions are those of a new cluster only; its connections are always this node's.
func Join(ctx context.Context, path string, options Options, c Cluster) (*Member, error) {
	config, err := c.config(options)
	if err != nil {
		return nil, err
	}
	switch u, err := url.Parse(config.URL); {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.Path != "" || u.User != nil || u.RawQuery != "":
		return nil, fmt.Errorf("a node cannot be advertised as %q: give its address as https://host:port", c.Advertise)
	case c.Secret == "":
		return nil, errors.New("the nodes of a cluster need a secret to know each other by")
	case options.Rebuild:
		return nil, errors.New("a node of a cluster cannot rebuild, which it would do at every takeover: restore a backup on one machine, rebuild there, and import that")
	}
	options.Data, options.Log = config.Dir, config.Log
	e := newEngine(options)
	folder, err := e.readFolder(path, options)
	if err != nil {
		return nil, err
	}
	m, joined := &Member{}, make(chan struct{})
	defer close(joined)
	config.Open = func(ctx context.Context, place partition.Place, dir string, replica store.Replica, network mesh.Network) (cluster.Owner, error) {
		<-joined
		options := options
		if options.Data = dir; place.Divided() {
			options.Log = options.Log.With("partition", place.Own)
		}
		e := newEngine(options)
		e.mesh, e.replica, e.survey = mesh.New(place, network), replica, m.survey
		if err := e.open(ctx, folder, options); err != nil {
			return nil, err
		}
		if err := e.getFirstToken(ctx, c.Secret); err != nil {
			return nil, errors.Join(err, e.Close())
		}
		return owner{e}, nil
	}
	if m.member, err = cluster.Join(ctx, config); err != nil {
		return nil, err
	}
	return m, nil
}

// getFirstToken keeps a new partition from refusing its admin.
func (e *Engine) getFirstToken(ctx context.Context, secret string) (err error) {
	if e.mesh.Leads() && !e.HasTokens() {
		_, err = e.AddAdminToken(secret)
	}
	for changed := e.node.Changed(); err == nil && !e.HasTokens(); changed = e.node.Changed() {
		select {
		case <-changed:
		case <-e.Done():
			err = ErrClosed
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// ServeHTTP serves the whole HTTP API and the console, whichever node runs the project.
func (m *Member) ServeHTTP(w http.ResponseWriter, r *http.Request) { m.member.ServeHTTP(w, r) }

// Drain is as [Engine.Drain].
func (m *Member) Drain() { m.member.Drain() }

// Done is as [Engine.Done]. A failure of Kafka is waited out, and does not stop a member.
func (m *Member) Done() <-chan struct{} { return m.member.Done() }

// Close hands the project over to another node, if this one runs it, and leaves the cluster.
func (m *Member) Close() error { return m.member.Close() }

func (m *Member) survey(ctx context.Context) httpapi.Survey {
	return m.member.Survey(ctx)
}

// owner is an engine as its cluster sees it.
type owner struct{ *Engine }

func (o owner) Mesh() *mesh.Mesh { return o.mesh }

func (o owner) Snapshot(w io.Writer) error { return o.node.Snapshot(w) }

func (o owner) Size() uint64 {
	used, _, _ := o.node.Disk() // Without it, a snapshot is only due sooner.
	return used
}
