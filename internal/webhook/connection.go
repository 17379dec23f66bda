// Package webhook calls a project's http connections: for agents' webhooks, and for the rows of remote tables.
//
// A request goes only to its connection's host, under its base path, and no
// redirect is followed. Errors are stored and shown to viewers, so they name the
// connection and the cause, and never hold a URL, a header, a key or a body.
package webhook

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/eddy/internal/project"
	"example.com/eddy/internal/remote"
)

// connection is an http connection at one stage, with its variables expanded.
type connection struct {
	name   string
	base   *url.URL
	header http.Header
	signer *standardwebhooks.Webhook // Nil without a secret.
}

func newConnection(name string, def *project.HTTP, env project.Environment, mistakes *project.Diagnostics) *connection {
	c := &connection{name: name, base: new(url.URL), header: http.Header{"User-Agent": {"Eddy"}}}
	if text, ok := env.Expand(def.URL, mistakes); ok {
		if base := project.ParseURL(text); base != nil {
			c.base = base
		} else {
			mistakes.At(def.URL, "with its variables expanded, this is not an http or https URL", "make it https://host/path")
		}
	}
	for _, h := range def.Headers {
		value, _ := env.Expand(h.Value, mistakes)
		if value = strings.TrimSpace(value); strings.ContainsFunc(value, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
			mistakes.At(h.Value, "a header cannot hold a line break or a control character", "remove it")
		}
		c.header.Set(h.Name.Value, value)
	}
	if secret, ok := env.Expand(def.Secret, mistakes); ok && def.Secret.Set() {
		var err error
		if c.signer, err = standardwebhooks.NewWebhook(secret); err != nil {
			mistakes.At(def.Secret, "a webhook's secret is whsec_ and then random bytes in base64",
				`make one with: echo "whsec_$(openssl rand -base64 32)"`)
		}
	}
	return c
}

var errLeavesBase = errors.New(`a segment of the path is "." or "..", which leads out of the connection's URL`)

// target returns the URL of an escaped path, which may have a query, under the connection's own.
func (c *connection) target(path string) (string, error) {
	path, query, _ := strings.Cut(path, "?")
	u := *c.base
	if path != "" {
		ref, err := url.ParseRequestURI(path)
		if err != nil {
			return "", errors.New("the path has a % that starts no escape")
		}
		path = ref.EscapedPath()
		for segment := range strings.SplitSeq(strings.TrimSuffix(path, "/"), "/") {
			if plain, _ := url.PathUnescape(segment); plain == "." || plain == ".." {
				return "", errLeavesBase
			}
		}
		u.RawPath = strings.TrimSuffix(u.EscapedPath(), "/") + path
		u.Path, _ = url.PathUnescape(u.RawPath)
	}
	if u.RawQuery != "" && query != "" {
		u.RawQuery += "&"
	}
	u.RawQuery += query
	return u.String(), nil
}

func (c *connection) fail(cause error) error { return remote.Failure(c.name, cause) }
