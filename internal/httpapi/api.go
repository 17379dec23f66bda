// Package httpapi serves a node over HTTP.
package httpapi

import (
	"log/slog"
	"net/http"

	"example.com/eddy/internal/node"
)

// Options configure an API.
type Options struct {
	Log     *slog.Logger
	Version string
}

// API is an [http.Handler].
type API struct{ *http.ServeMux }

// New returns the API of a node.
func New(_ *node.Node, _ Options) *API { return &API{http.NewServeMux()} }

// Drain ends live tails.
func (a *API) Drain() {}
