//go:build servers

package e2e

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const kafkaUser, kafkaPassword = "eddy", "password-of-the-tests-broker"

// broker is a real Kafka, which keeps its ports and its data when it is started again.
type broker struct {
	running               *process
	port, controller, tls string
	data, keys, ca        string
}

var brokerPortsTried atomic.Int64

// brokerPort returns a free port below those that the system hands out, so that nothing takes it while a broker is down.
func brokerPort(t *testing.T) string {
	t.Helper()
	const first, count = 20_000, 10_000
	for range count {
		port := strconv.FormatInt(first+(int64(os.Getpid())*50+brokerPortsTried.Add(1))%count, 10)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			must(t, listener.Close())
			return port
		}
	}
	t.Fatal("no port is free")
	return ""
}

// newBroker returns one that has not been started.
func newBroker(t *testing.T) *broker {
	t.Helper()
	succeed(t, kafkaScript(t, "fetch")) // This may take longer than a test waits.
	b := &broker{port: brokerPort(t), controller: brokerPort(t), tls: brokerPort(t), data: t.TempDir()}
	key, certificate := selfSigned(t)
	b.keys, b.ca = file(t, "keys.pem", key+certificate), file(t, "ca.pem", certificate)
	return b
}

func selfSigned(t *testing.T) (key, certificate string) {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	template.Subject.CommonName = "broker"
	signed, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	must(t, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})),
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))
}

func kafkaScript(t *testing.T, args ...string) *exec.Cmd {
	return exec.CommandContext(t.Context(), filepath.Join(checkout, "scripts", "kafka"), args...)
}

func (b *broker) address() string { return "127.0.0.1:" + b.port }

func (b *broker) start(t *testing.T) *broker {
	t.Helper()
	cmd := kafkaScript(t, b.port, b.data)
	cmd.Env = append(os.Environ(), "KAFKA_CONTROLLER_PORT="+b.controller,
		"KAFKA_TLS_PORT="+b.tls, "KAFKA_TLS_PEM="+b.keys, "KAFKA_USER="+kafkaUser, "KAFKA_PASSWORD="+kafkaPassword)
	p := start(t, cmd)
	eventually(t, "Kafka to start", func() bool { return p.over() || strings.Contains(p.stderr.String(), "Kafka Server started") })
	if b.running = p; p.over() {
		t.Fatal("Kafka has not started")
	}
	return b
}

// serve starts a project that finds the broker in ${KAFKA}.
func (b *broker) serve(t *testing.T, project, data string, env ...string) *server {
	t.Helper()
	cmd := serveCommand(t, project, data)
	cmd.Env = append(append(cmd.Env, "KAFKA="+b.address()), env...)
	return listening(t, cmd)
}

func (b *broker) client(t *testing.T, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(b.address()), kgo.MetadataMinAge(100*time.Millisecond))...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

func (b *broker) create(t *testing.T, topic string, partitions int32) {
	t.Helper()
	_, err := kadm.NewClient(b.client(t)).CreateTopic(t.Context(), partitions, 1, nil, topic)
	must(t, err)
}

func (b *broker) kcat(t *testing.T, input string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "kcat", append([]string{"-q", "-b", b.address()}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	out, _ := succeed(t, cmd)
	return out
}

// write sends each line as a record.
func (b *broker) write(t *testing.T, topic, lines string, args ...string) {
	t.Helper()
	b.kcat(t, lines, append([]string{"-P", "-t", topic}, args...)...)
}

// committed returns all that a read-committed consumer sees now, as "KEY VALUE".
func (b *broker) committed(t *testing.T, topic string) []string {
	t.Helper()
	lines := strings.Split(b.kcat(t, "", "-C", "-e", "-t", topic, "-f", `%k %s\n`, "-X", "isolation.level=read_committed"), "\n")
	return lines[:len(lines)-1]
}

// follow counts a topic's committed records as they come.
func (b *broker) follow(t *testing.T, topic string) *atomic.Int64 {
	t.Helper()
	var count atomic.Int64
	client := b.client(t, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	go func() {
		for t.Context().Err() == nil {
			count.Add(int64(client.PollFetches(t.Context()).NumRecords()))
		}
	}()
	return &count
}

// await returns a topic's committed records, which must come to exactly that many.
func (b *broker) await(t *testing.T, topic string, want int) []string {
	t.Helper()
	count := b.follow(t, topic)
	eventually(t, fmt.Sprint(want, " records in ", topic), func() bool { return count.Load() >= int64(want) })
	records := b.committed(t, topic)
	if len(records) != want {
		t.Fatalf("%s has %d records, want %d: %.2000s", topic, len(records), want, strings.Join(records, "\n"))
	}
	return records
}
