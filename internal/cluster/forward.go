package cluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"time"

	"example.com/eddy/internal/partition"
)

const (
	dialTimeout  = 2 * time.Second
	maxIdlePeers = 256
)

func newTransport(authorities *x509.CertPool) *http.Transport {
	return &http.Transport{
		DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext, TLSHandshakeTimeout: 2 * dialTimeout,
		TLSClientConfig: &tls.Config{RootCAs: authorities}, MaxIdleConnsPerHost: maxIdlePeers, IdleConnTimeout: time.Minute,
		DisableCompression: true, WriteBufferSize: 64 << 10, ReadBufferSize: 16 << 10,
	}
}

func answer(w http.ResponseWriter, status int, contentType string, body any) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // A client that has gone is nobody's failure.
}

func refuse(w http.ResponseWriter, status int, detail string) {
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	answer(w, status, "application/problem+json", map[string]any{"title": http.StatusText(status), "status": status, "detail": detail})
}

const noOwner = "a partition of the cluster has no owner that is ready, as while one node takes over from another: try again in a moment"

// ServeHTTP takes any call. A partition answers it, and is the judge of the caller's token.
func (m *Member) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g, fromPeer := &guest{ResponseWriter: w, request: r, limits: &m.limits}, r.Header.Get(peerHeader) != ""
	if fromPeer {
		client, ok := m.key.caller(r)
		if !ok {
			refuse(g, http.StatusUnauthorized, "the call is not signed by a node of this cluster: check that the nodes' clocks agree")
			return
		}
		r = r.WithContext(r.Context())
		r.RemoteAddr = client
	}
	s := m.now()
	switch path := r.URL.Path; {
	case fromPeer && path == meshPath:
		m.receive(w, r)
	case fromPeer && path == statusPath:
		answer(w, http.StatusOK, "application/json", m.status())
	case path == "/readyz" && m.draining.Err() != nil:
		refuse(g, http.StatusServiceUnavailable, "this node is stopping")
	case path == "/readyz" && !m.whole(s):
		refuse(g, http.StatusServiceUnavailable, noOwner)
	case path == "/readyz" || path == "/healthz":
		if owner := m.anyOwner(s); owner != nil { // It knows whether the disk is full.
			owner.ServeHTTP(w, r)
		} else {
			answer(g, http.StatusOK, "application/json", map[string]string{"status": "ok"})
		}
	default:
		if owner := m.host(s, r); owner != nil {
			owner.ServeHTTP(w, r)
		} else {
			m.pass(g, r, fromPeer)
		}
	}
}

// whole reports whether every partition is running, as far as this member knows.
func (m *Member) whole(s *standing) bool {
	for p, placed := range s.roster.Partitions {
		if s.owners[p] == nil && (!placed.Running || placed.Owner == m.id) {
			return false
		}
	}
	return true
}

// anyOwner returns each of the partitions that run here in turn, or nil.
func (m *Member) anyOwner(s *standing) Owner {
	running := slices.DeleteFunc(slices.Clone(s.owners), func(o Owner) bool { return o == nil })
	if len(running) == 0 {
		return nil
	}
	return running[m.turn.Add(1)%uint32(len(running))]
}

// host returns a partition that runs here and can answer a call, or nil. Any takes events, but only the leader knows the console's sessions.
func (m *Member) host(s *standing, r *http.Request) Owner {
	event, isStream := strings.CutPrefix(r.URL.Path, "/v1/streams/")
	if r.Method == http.MethodPost && r.Header.Get("Authorization") != "" && (r.URL.Path == "/v1/events" || isStream && !strings.Contains(event, "/")) {
		return m.anyOwner(s)
	}
	return s.owners[partition.Leader]
}

// pass gives a call to the leader's owner, once there is one. One from a member is never forwarded again.
func (m *Member) pass(w *guest, r *http.Request, fromPeer bool) {
	defer w.hearOut()
	patience, cancel := context.WithTimeout(r.Context(), m.limits.ownerWait)
	defer cancel()
	defer context.AfterFunc(m.draining, cancel)()
	for s := m.now(); ; s = m.now() {
		if owner := m.host(s, r); owner != nil {
			owner.ServeHTTP(w.ResponseWriter, r)
			return
		}
		to := m.elsewhere(s, partition.Leader)
		if s.roster.Partitions[partition.Leader].Yield {
			to = nil // It is about to be another.
		}
		if to != nil && !fromPeer {
			m.forward(w, r, to)
			return
		}
		if to != nil || !s.await(patience) {
			break
		}
	}
	refuse(w, http.StatusServiceUnavailable, noOwner)
}

func (m *Member) forward(w *guest, r *http.Request, to *presence) {
	target, _ := url.Parse(to.URL) // Its member has checked it.
	ctx, cancel := to.bound(r.Context())
	defer cancel()
	endTail := func() bool { return false }
	defer func() { endTail() }()
	proxy := httputil.ReverseProxy{
		Transport: m.peers, ErrorLog: slog.NewLogLogger(m.Log.Handler(), slog.LevelDebug),
		Rewrite: func(p *httputil.ProxyRequest) {
			p.SetURL(target)
			p.Out.Host, p.Out.URL.RawQuery = r.Host, r.URL.RawQuery // The owner judges both as they were sent.
			m.key.signCall(p.Out, r.RemoteAddr)
		},
		ModifyResponse: func(answer *http.Response) error {
			to.forget()
			if strings.HasPrefix(answer.Header.Get("Content-Type"), "text/event-stream") {
				endTail = context.AfterFunc(m.draining, cancel)
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if r.Context().Err() == nil && ctx.Err() == nil {
				to.report(m.Log, unreachable{to.URL, err})
			}
			refuse(w, http.StatusServiceUnavailable, "the leading partition's owner has not answered, and may have done what was asked: try again, and give events their ids")
		},
	}
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(w)
	proxy.ServeHTTP(w, r)
}
