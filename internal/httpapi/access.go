package httpapi

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"example.com/eddy/internal/node"
)

// roles is a set of roles. The zero set lets nobody in.
type roles uint8

const (
	admins    roles = 1 << node.Admin
	authors         = admins | 1<<node.Author
	operators       = authors | 1<<node.Operator
	readers         = operators | 1<<node.Viewer
	senders         = operators | 1<<node.SenderRole
	anyRole         = readers | senders
	// public needs no token.
	public = ^roles(0)
)

func (r roles) has(role node.Role) bool { return r&(1<<role) != 0 }

func (r roles) names() (names []string) {
	for role, name := range node.RoleNames {
		if r.has(node.Role(role)) {
			names = append(names, name)
		}
	}
	return names
}

// authorize sets the exchange's token, if it may call a route that is for those roles.
func (a *API) authorize(x *exchange, who roles) (err error) {
	if who == public {
		return nil
	}
	if x.token, err = a.identify(x.request); err != nil {
		return err
	}
	if !who.has(x.token.Role) {
		return huma.Error403Forbidden(fmt.Sprintf("the token %s has the role %s: use one with the role %s",
			x.token.Name, x.token.Role, strings.Join(who.names(), " or ")))
	}
	return nil
}

var (
	errNoToken   = huma.Error401Unauthorized("a token is needed: send the header `Authorization: Bearer TOKEN`")
	errBadToken  = huma.Error401Unauthorized("the token is unknown or revoked: ask an admin for a new one")
	errNoSession = huma.Error401Unauthorized("the session has ended: sign in again")
	errOrigin    = huma.Error403Forbidden("a session may change things only from the server's own pages: from elsewhere, send a token")
)

// identify returns the token that a request stands for at this moment.
func (a *API) identify(r *http.Request) (node.Token, error) {
	if authorization := r.Header.Get("Authorization"); authorization != "" {
		scheme, secret, _ := strings.Cut(authorization, " ")
		if !strings.EqualFold(scheme, "Bearer") {
			return node.Token{}, errNoToken
		}
		if token, ok := a.node.Authenticate(strings.TrimSpace(secret)); ok {
			return token, nil
		}
		return node.Token{}, errBadToken
	}
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return node.Token{}, errNoToken
	}
	name, live := a.sessions.find(cookie.Value)
	for _, token := range a.node.Tokens() {
		switch {
		case !live || token.Name != name || token.Revoked:
		case r.Method != http.MethodGet && r.Method != http.MethodHead && !sameOrigin(r):
			return node.Token{}, errOrigin
		default:
			return token, nil
		}
	}
	return node.Token{}, errNoSession
}

var crossOrigin http.CrossOriginProtection

// sameOrigin is needed beside SameSite, which takes another port or subdomain for the same site.
// Every browser says where a change comes from, so a request that does not is refused too.
func sameOrigin(r *http.Request) bool {
	return r.Header.Get("Origin") != "" && crossOrigin.Check(r) == nil
}
