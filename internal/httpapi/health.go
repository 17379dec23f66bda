package httpapi

import (
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"example.com/eddy/internal/node"
)

// Health is the answer of a check that has passed.
type Health struct {
	Status string `json:"status" enum:"ok"`
}

var errStopped = huma.Error503ServiceUnavailable("the server has stopped: see its log")

// The checks ignore their query, to which probes add what they like, and say nothing that needs a token.
func (a *API) routeHealth() {
	handle(a, route{id: "getHealth", pattern: "GET /healthz", who: public, summary: "Check that the server is running"},
		func(*exchange, *none) (Health, error) { return Health{"ok"}, a.running() })
	handle(a, route{id: "getReadiness", pattern: "GET /readyz", who: public, summary: "Check that the server takes events"},
		func(*exchange, *none) (Health, error) {
			switch err := a.node.Ready(); {
			case errors.Is(err, node.ErrDiskFull):
				return Health{}, huma.Error503ServiceUnavailable("the disk is nearly full, so events are refused")
			case err != nil || a.draining.Err() != nil:
				return Health{}, node.ErrClosed
			}
			return Health{"ok"}, a.running()
		})
	handleRaw(a, route{
		id: "getMetrics", pattern: "GET /metrics", who: readers, summary: "Get metrics for Prometheus",
		answers: map[int]content{http.StatusOK: {"text/plain": text()}},
	}, func(x *exchange, _ *none) error {
		a.metrics.handler.ServeHTTP(x, x.request)
		return nil
	})
}

func (a *API) running() error {
	select {
	case <-a.node.Done():
		return errStopped
	default:
		return nil
	}
}
