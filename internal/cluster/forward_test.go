package cluster

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"
)

// throughStandby sends the head of a request, by hand.
func throughStandby(r *rig, path string, length int) (net.Conn, *notebook) {
	owner := r.join(r.TempDir())
	owner.write("a")
	standby := r.join(r.TempDir())
	standby.has("a; a")
	c, err := new(net.Dialer).DialContext(r.Context(), "tcp", strings.TrimPrefix(standby.URL, "http://"))
	must(r.T, err)
	r.Cleanup(func() { _ = c.Close() })
	must(r.T, c.SetDeadline(time.Now().Add(time.Minute)))
	_, err = fmt.Fprintf(c, "POST %s HTTP/1.1\r\nHost: eddy\r\nContent-Length: %d\r\n\r\n", path, length)
	must(r.T, err)
	return c, owner.leader()
}

func wantRefusal(t *testing.T, from *bufio.Reader) {
	t.Helper()
	answer, err := http.ReadResponse(from, nil)
	must(t, err)
	if must(t, answer.Body.Close()); answer.StatusCode != http.StatusForbidden {
		t.Fatal(answer.Status)
	}
}

func TestARefusalReachesAClientThatSendsAllFirst(t *testing.T) {
	const length = 32 << 20
	r := newRig(t)
	r.config.limits.linger = time.Minute
	c, _ := throughStandby(r, "/refuse", length)
	_, err := c.Write(make([]byte, length))
	must(t, err)
	wantRefusal(t, bufio.NewReader(c))
}

func TestAStandbyHangsUpOnAClientThatStopsSending(t *testing.T) {
	r := newRig(t)
	r.config.limits.linger = 50 * time.Millisecond
	c, _ := throughStandby(r, "/refuse", 1<<20)
	_, err := c.Write(make([]byte, 128<<10))
	must(t, err)
	from := bufio.NewReader(c)
	wantRefusal(t, from)
	_, err = io.Copy(io.Discard, from)
	must(t, err)
}

func TestAStandbyHangsUpOnAClientThatStopsReading(t *testing.T) {
	r := newRig(t)
	r.config.limits.stall = 50 * time.Millisecond
	_, owner := throughStandby(r, "/flood", 0)
	eventually(t, "the answer to be cut off", owner.flooded.Load)
}
