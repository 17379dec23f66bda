package httpapi

import (
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"strings"
	"sync"
	"time"
)

const (
	sessionCookie = "eddy_session"
	// maxSessions is how many one token may have. One more ends its oldest.
	maxSessions = 64
)

// sessions are in memory, so a restart ends them.
type sessions struct {
	mu     sync.Mutex
	byHash map[[sha256.Size]byte]session
}

type session struct {
	token string
	ends  time.Time
}

func (s *sessions) begin(token string, length time.Duration) (secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, count := time.Now(), 0
	var oldest [sha256.Size]byte
	for hash, other := range s.byHash {
		if !now.Before(other.ends) {
			delete(s.byHash, hash)
		} else if other.token == token {
			if count++; count == 1 || other.ends.Before(s.byHash[oldest].ends) {
				oldest = hash
			}
		}
	}
	if count >= maxSessions {
		delete(s.byHash, oldest)
	}
	if s.byHash == nil {
		s.byHash = map[[sha256.Size]byte]session{}
	}
	secret = rand.Text()
	s.byHash[sha256.Sum256([]byte(secret))] = session{token, now.Add(length)}
	return secret
}

func (s *sessions) find(secret string) (token string, live bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.byHash[sha256.Sum256([]byte(secret))]
	return found.token, time.Now().Before(found.ends)
}

func (s *sessions) end(r *http.Request) {
	if cookie, err := r.Cookie(sessionCookie); err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.byHash, sha256.Sum256([]byte(cookie.Value)))
	}
}

func (a *API) routeSession() {
	handle(a, route{id: "signIn", pattern: "POST /v1/session", who: anyRole, summary: "Exchange the bearer token for a cookie"}, a.signIn)
	handle(a, route{id: "getSession", pattern: "GET /v1/session", who: anyRole, summary: "Say who I am"},
		func(x *exchange, _ *none) (Token, error) { return tokenOf(x.token), nil })
	handleRaw(a, route{id: "signOut", pattern: "DELETE /v1/session", who: anyRole, summary: "End the session", status: http.StatusNoContent},
		func(x *exchange, _ *none) error {
			a.sessions.end(x.request)
			x.setCookie("", -1)
			return nil
		})
}

func (a *API) signIn(x *exchange, _ *none) (Token, error) {
	if x.request.Header.Get("Authorization") == "" { // A cookie that could renew itself would never end.
		return Token{}, errNoToken
	}
	if err := a.node.Audit(x.token.Name, "session.begin", "", "from "+x.request.RemoteAddr); err != nil {
		return Token{}, err
	}
	a.sessions.end(x.request)
	x.setCookie(a.sessions.begin(x.token.Name, a.limits.session), int(a.limits.session.Seconds()))
	return tokenOf(x.token), nil
}

func (x *exchange) setCookie(secret string, seconds int) {
	http.SetCookie(x, &http.Cookie{
		Name: sessionCookie, Value: secret, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		// The origin shows TLS that a proxy has ended.
		Secure: x.request.TLS != nil || strings.HasPrefix(x.request.Header.Get("Origin"), "https://"),
	})
}
