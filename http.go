package eddy

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"example.com/eddy/internal/node"
)

// ServeHTTP serves the web console and the HTTP API, which need a token: see [Engine.AddAdminToken].
// After Close it answers 503.
func (e *Engine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := e.use(r.Context(), func(ctx context.Context) error {
		// A peer that has stopped reading or writing must not keep Close waiting.
		interrupted := make(chan struct{})
		stop := context.AfterFunc(e.cutOff, func() {
			defer close(interrupted)
			connection := http.NewResponseController(w)
			_, _ = connection.SetReadDeadline(time.Now()), connection.SetWriteDeadline(time.Now())
		})
		defer func() {
			if !stop() {
				<-interrupted
			}
		}()
		e.api.ServeHTTP(w, r.WithContext(ctx))
		return nil
	})
	if err != nil {
		w.Header().Set("Content-Type", "application/problem+json")
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusServiceUnavailable)
		fmt.Fprintf(w, `{"title":"Service Unavailable","status":503,"detail":%q}`, err)
	}
}

// Drain ends the API's live tails, which would keep [http.Server.Shutdown] waiting. Close does so too.
func (e *Engine) Drain() { e.api.Drain() }

// HasTokens reports whether the data folder has ever had a token.
func (e *Engine) HasTokens() bool { return len(e.node.Tokens()) > 0 }

// AddAdminToken makes a secret stand for an admin of the HTTP API, who can create
// other tokens there. It returns the token's name. Only a hash of the secret is stored.
func (e *Engine) AddAdminToken(secret string) (name string, err error) {
	if secret == "" {
		return "", fmt.Errorf("%w: a token needs a secret", node.ErrInvalid)
	}
	err = e.use(context.Background(), func(context.Context) error {
		tokens := e.node.Tokens()
		name = "admin"
		for n := 2; slices.ContainsFunc(tokens, func(t node.Token) bool { return t.Name == name }); n++ {
			name = fmt.Sprint("admin-", n)
		}
		return e.node.CreateToken(node.ServerActor, node.Token{Name: name, Role: node.Admin}, secret)
	})
	return name, err
}

// NewSecret returns a random secret for a token.
func NewSecret() string { return node.NewSecret() }
