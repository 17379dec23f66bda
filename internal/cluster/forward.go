package cluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"
)

const (
	// ownerWait is how long a call waits for there to be an owner.
	ownerWait    = 5 * time.Second
	dialTimeout  = 2 * time.Second
	maxIdlePeers = 256
)

func newTransport(authorities *x509.CertPool) *http.Transport {
	return &http.Transport{
		DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext, TLSHandshakeTimeout: 2 * dialTimeout,
		TLSClientConfig: &tls.Config{RootCAs: authorities}, MaxIdleConnsPerHost: maxIdlePeers, IdleConnTimeout: time.Minute,
		DisableCompression: true, WriteBufferSize: 64 << 10,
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

const noOwner = "the cluster has no owner that is ready, as while one node takes over from another: try again in a moment"

// ServeHTTP takes any call. The owner answers it, and is the judge of the caller's token.
func (m *Member) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g, fromPeer := &guest{ResponseWriter: w, request: r, limits: &m.limits}, r.Header.Get(peerHeader) != ""
	if fromPeer {
		client, ok := m.key.caller(r)
		if !ok {
			refuse(g, http.StatusUnauthorized, "the call is not signed by a node of this cluster: check that the nodes' clocks agree")
			return
		}
		r = r.Clone(r.Context())
		r.RemoteAddr = client
	}
	s, _ := m.now()
	switch path := r.URL.Path; {
	case fromPeer && path == statusPath:
		answer(w, http.StatusOK, "application/json", m.status())
	case path == "/readyz" && m.draining.Err() != nil:
		refuse(g, http.StatusServiceUnavailable, "this node is stopping")
	case s.owner != nil:
		s.owner.ServeHTTP(w, r)
	case path == "/healthz":
		answer(g, http.StatusOK, "application/json", map[string]string{"status": "ok"})
	case path == "/readyz" && (s.roster.Owner == "" || s.roster.Owner == m.id):
		refuse(g, http.StatusServiceUnavailable, noOwner)
	default:
		m.pass(g, r, fromPeer)
	}
}

// pass gives a call to the owner, once there is one. One from a member is never forwarded again.
func (m *Member) pass(w *guest, r *http.Request, fromPeer bool) {
	defer w.hearOut()
	patience, cancel := context.WithTimeout(r.Context(), ownerWait)
	defer cancel()
	defer context.AfterFunc(m.draining, cancel)()
	for s, changed := m.now(); patience.Err() == nil; s, changed = m.now() {
		if s.owner != nil {
			s.owner.ServeHTTP(w.ResponseWriter, r)
			return
		}
		if s.roster.Owner != "" && s.roster.Owner != m.id {
			if fromPeer {
				break
			}
			m.forward(w, r, s.roster)
			return
		}
		select {
		case <-changed.Done():
		case <-patience.Done():
		}
	}
	refuse(w, http.StatusServiceUnavailable, noOwner)
}

func (m *Member) forward(w *guest, r *http.Request, to roster) {
	target, _ := url.Parse(to.ownerURL()) // Its member has checked it.
	// An owner that is frozen would never answer.
	ctx, cancel := m.until(r.Context(), func(s standing) bool { return !s.roster.sameTerm(to) })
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
			m.update(func(s *standing) {
				if _, was := errors.AsType[unreachable](s.problem); was {
					s.problem = nil
				}
			})
			if strings.HasPrefix(answer.Header.Get("Content-Type"), "text/event-stream") {
				endTail = context.AfterFunc(m.draining, cancel)
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if r.Context().Err() == nil && ctx.Err() == nil {
				m.report(unreachable{to.ownerURL(), err})
			}
			refuse(w, http.StatusServiceUnavailable, "the cluster's owner has not answered, and may have done what was asked: try again, and give events their ids")
		},
	}
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(w)
	proxy.ServeHTTP(w, r)
}
