package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"example.com/eddy/internal/project"
)

const (
	// answerTimeout bounds a question to a broker.
	answerTimeout = 5 * time.Second
	// createdMessageBytes is the max.message.bytes of a topic that is created here. Kafka's default is too small for the largest event.
	createdMessageBytes = 8 << 20
)

// connection is a kafka connection at one stage, with its variables expanded.
type connection struct {
	name    string
	options []kgo.Opt
}

func newConnection(name string, def *project.Kafka, env project.Environment, mistakes *project.Diagnostics) *connection {
	before := len(*mistakes)
	expand := func(t project.Text) string { text, _ := env.Expand(t, mistakes); return text }
	var brokers []string
	for _, t := range def.Brokers { // One variable often holds them all.
		brokers = append(brokers, strings.Fields(strings.ReplaceAll(expand(t), ",", " "))...)
	}
	c := &connection{name, []kgo.Opt{
		kgo.SeedBrokers(brokers...), kgo.ClientID("eddy"), kgo.DisableClientMetrics(),
		kgo.DialTimeout(answerTimeout), kgo.MetadataMinAge(250 * time.Millisecond),
	}}
	// The client would take a URL for a host name, and repeat it, password and all, in every error.
	malformed := func(broker string) bool { return strings.ContainsAny(broker, "/@") }
	if len(*mistakes) == before && (len(brokers) == 0 || slices.ContainsFunc(brokers, malformed) || kgo.ValidateOpts(c.options...) != nil) {
		mistakes.At(def.Brokers[0], "with their variables expanded, these are not the addresses of brokers", "write each as host:port, with no scheme or user")
	}
	if def.TLS != nil {
		c.options = append(c.options, kgo.DialTLSConfig(newTLS(def.TLS, env, mistakes)))
	}
	if s := def.SASL; s != nil {
		user := scram.Auth{User: expand(s.Username), Pass: expand(s.Password)}
		switch mechanism, ok := env.Expand(s.Mechanism, mistakes); {
		case mechanism == "PLAIN":
			c.options = append(c.options, kgo.SASL(plain.Auth{User: user.User, Pass: user.Pass}.AsMechanism()))
		case mechanism == "SCRAM-SHA-256":
			c.options = append(c.options, kgo.SASL(user.AsSha256Mechanism()))
		case mechanism == "SCRAM-SHA-512":
			c.options = append(c.options, kgo.SASL(user.AsSha512Mechanism()))
		case ok:
			mistakes.At(s.Mechanism, "with its variables expanded, this is no mechanism", "make it PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
		}
	}
	return c
}

// Dialer returns clients of one Kafka that a broker has answered. Each stops working when its context is done.
type Dialer func(ctx context.Context, options ...kgo.Opt) (*kgo.Client, error)

// NewDialer returns that of a connection. It contacts nothing.
func NewDialer(def *project.Kafka, env project.Environment) (Dialer, project.Diagnostics) {
	var mistakes project.Diagnostics
	c := newConnection("", def, env, &mistakes)
	return c.dial, mistakes
}

// newTLS repeats no path in its messages: a variable may hold the key itself by mistake.
func newTLS(def *project.TLS, env project.Environment, mistakes *project.Diagnostics) *tls.Config {
	before, config := len(*mistakes), &tls.Config{}
	read := func(t project.Text) []byte {
		path, ok := env.Expand(t, mistakes)
		if !ok || !t.Set() {
			return nil
		}
		pem, err := os.ReadFile(path)
		if err != nil {
			mistakes.At(t, fmt.Sprint("this file cannot be read: ", errors.Unwrap(err)), "give the path of a PEM file, from where the server starts")
		}
		return pem
	}
	ca, cert, key := read(def.CA), read(def.Cert), read(def.Key)
	if len(*mistakes) > before {
		return config
	}
	if def.CA.Set() {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(ca) {
			mistakes.At(def.CA, "this file holds no certificate", "give the authorities' certificates as PEM")
		}
	}
	if def.Cert.Set() {
		pair, err := tls.X509KeyPair(cert, key)
		if config.Certificates = []tls.Certificate{pair}; err != nil {
			mistakes.At(def.Cert, "cert and key are not a pair: "+err.Error(), "give both as PEM, the key without a password")
		}
	}
	return config
}

// dial returns a client that a broker has answered. It stops working when ctx is done.
func (c *connection) dial(ctx context.Context, options ...kgo.Opt) (*kgo.Client, error) {
	client, err := kgo.NewClient(slices.Concat(c.options, options, []kgo.Opt{kgo.WithContext(ctx)})...)
	if err != nil {
		return nil, err
	}
	if err := ping(ctx, client); err != nil {
		client.Close()
		return nil, err
	}
	return client, nil
}

// ping gives the cause that other requests hide behind their retries.
func ping(ctx context.Context, client *kgo.Client) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	switch err := client.Ping(ctx); {
	case err == nil:
		return nil
	case errors.Is(err, kerr.SaslAuthenticationFailed): // The broker's own words might repeat what was sent.
		return errors.New("authentication failed: check the username, password and mechanism under sasl")
	default:
		return fmt.Errorf("no broker answers: %w; check that one is up, and the connection's brokers, tls and sasl", err)
	}
}

// layout is a topic as its cluster has it now.
type layout struct {
	cluster    string
	id         [16]byte // Zero before Kafka 2.8.
	partitions int
}

func (t *topic) describe(ctx context.Context, client *kgo.Client) (layout, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest() // kadm would answer from a cache.
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &t.name}}
	answer, err := request.RequestWith(ctx, client)
	if err != nil {
		return layout{}, cmp.Or(ping(client.Context(), client), err)
	} else if len(answer.Topics) != 1 {
		return layout{}, kerr.UnknownTopicOrPartition
	}
	l := layout{id: answer.Topics[0].TopicID, partitions: len(answer.Topics[0].Partitions)}
	if answer.ClusterID != nil {
		l.cluster = *answer.ClusterID
	}
	return l, kerr.ErrorForCode(answer.Topics[0].ErrorCode)
}

// ensure describes the topic, after creating it if it is missing.
func (t *topic) ensure(ctx context.Context, client *kgo.Client) (layout, error) {
	l, err := t.describe(ctx, client)
	if !errors.Is(err, kerr.UnknownTopicOrPartition) {
		return l, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*answerTimeout)
	defer cancel()
	configs := map[string]*string{"max.message.bytes": new(strconv.Itoa(createdMessageBytes))}
	if t.Retention.Set() {
		configs["retention.ms"] = new(strconv.FormatInt(t.Retention.Value.Milliseconds(), 10))
	}
	const brokersDefault = -1
	_, err = kadm.NewClient(client).CreateTopic(ctx, int32(cmp.Or(t.Partitions, brokersDefault)), brokersDefault, configs, t.name)
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return l, fmt.Errorf("it is missing, and cannot be created: %w", err)
	}
	for { // Brokers hear of it a moment later.
		if l, err = t.describe(ctx, client); !kerr.IsRetriable(err) || !sleep(ctx, minRetryPause) {
			return l, err
		}
	}
}
