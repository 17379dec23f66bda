package cluster

import (
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// A guest is the client of a call that the API does not answer here. The owner's deadlines
// end only its own connection to this member, so the one to the client needs others.
type guest struct {
	http.ResponseWriter
	request *http.Request
	limits  *limits
	// cutShort says that the answer began before the body had ended.
	cutShort bool

	reading sync.Mutex // The proxy may still be reading when it has its answer.
	heard   atomic.Bool
}

// Unwrap serves [http.ResponseController].
func (g *guest) Unwrap() http.ResponseWriter { return g.ResponseWriter }

// Read reads the request's body. Its pace is the owner's to judge.
func (g *guest) Read(b []byte) (int, error) {
	g.reading.Lock()
	defer g.reading.Unlock()
	n, err := g.request.Body.Read(b)
	if errors.Is(err, io.EOF) {
		g.heard.Store(true)
	}
	return n, err
}

func (g *guest) WriteHeader(status int) {
	if status >= http.StatusOK && g.request.ContentLength != 0 && !g.heard.Load() {
		g.cutShort = true
		_ = http.NewResponseController(g).SetReadDeadline(time.Now().Add(g.limits.linger))
	}
	g.ResponseWriter.WriteHeader(status)
}

func (g *guest) Write(b []byte) (int, error) {
	_ = http.NewResponseController(g).SetWriteDeadline(time.Now().Add(g.limits.stall))
	return g.ResponseWriter.Write(b)
}

// hearOut follows a refusal. Many clients read no answer until they have sent all, and would see only a broken connection.
func (g *guest) hearOut() {
	if g.cutShort {
		_ = http.NewResponseController(g).Flush()
		_, _ = io.Copy(io.Discard, g)
	}
}
