package kafka_test

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"example.com/eddy/internal/httpapi"
)

func TestTLSAndSASL(t *testing.T) {
	server := httptest.NewTLSServer(nil) // For its certificate.
	server.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	must(0, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			r := newRig(t, kfake.TLS(&tls.Config{Certificates: server.TLS.Certificates}), kfake.EnableSASL(), kfake.Superuser(mechanism, "eddy", "right-secret"))
			settings := fmt.Sprintf(", tls: {ca: %q}, sasl: {mechanism: %s, username: eddy, password: %%s}", ca, mechanism)
			r.settings = fmt.Sprintf(settings, "wrong-secret")
			r.start(note("format: json", "publish", "consume"))
			r.send("Note", numbered(0))
			r.until("it fails", func(s httpapi.Stats) bool { return s.Topics["notes"].State == "failing" })
			said := r.stats().Topics["notes"].Error
			if r.wantIn(said, "the connection Hub", "sasl"); strings.Contains(said+r.log.String(), "-secret") {
				t.Errorf("the password shows: %s\n%s", said, r.log.String())
			}
			r.settings = fmt.Sprintf(settings, "right-secret")
			r.start(note("format: json", "publish", "consume"))
			r.settle()
		})
	}
}

func TestMistakesInAConnectionAreRefusedAtTheStart(t *testing.T) {
	r := newRig(t)
	r.settings = `, tls: {ca: missing.pem}, sasl: {mechanism: PLAIN, username: eddy, password: "${EDDY_TEST_NOT_SET}"}`
	_, err := r.open(note("format: json", "publish"))
	r.wantIn(fmt.Sprint(err), "cannot be read", "EDDY_TEST_NOT_SET")
}

func TestWithTheBrokerDownEventsWait(t *testing.T) {
	r := newRig(t)
	port := int(netip.MustParseAddrPort(r.address).Port())
	r.cluster.Close()
	r.start(note(onePartition, "publish", "consume"))
	r.send("Note", numbered(0), numbered(1))
	r.until("it says so", func(s httpapi.Stats) bool {
		return strings.Contains(s.Topics["notes"].Error, "no broker answers") && s.Topics["notes"].LagOut == 2
	})
	r.startCluster(kfake.Ports(port))
	r.wantNotes(numbered(0), numbered(1))
	if n := strings.Count(r.log.String(), "is failing"); n == 0 || n > 2 {
		t.Errorf("the log has %d complaints", n)
	}
}
