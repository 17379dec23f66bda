// Package httpapi serves a node over HTTP.
//
// Every route is registered in one way, with who may call it, so the OpenAPI
// document is made from the code and no route is without a guard. Every error is
// an RFC 9457 problem. Every stored event leaves through a [view], which masks
// what its reader may not see. Logs hold no payloads, query strings or secrets.
//
// An answer is gathered from all partitions, of which one machine has one. Each masks
// and encodes what it has itself. If one does not answer, neither does the API.
package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"golang.org/x/sync/semaphore"

	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/registry"
)

// Options configure an API.
type Options struct {
	Log *slog.Logger
	// Version is Eddy's, for the OpenAPI document.
	Version string
	// Topics, if not nil, says how the Kafka topics are doing.
	Topics func() map[string]TopicStats
	// Survey, if not nil, asks the cluster's nodes how they are doing.
	Survey func(context.Context) Survey
	// Registry changes the node's definitions.
	Registry *registry.Registry
	// Stage is that of the connections and topics in the catalogue.
	Stage string
	// Console, if not nil, answers GET and HEAD, without a token, for every path that is not the API's.
	Console http.Handler

	// Mesh reaches the other partitions, and gets this one's calls. Without one, there are no others.
	// Any partition's API takes events. All other calls are for that of [partition.Leader], which alone needs a Registry.
	Mesh *mesh.Mesh
	// Submit stores events, each in its partition. By default it is the node's.
	Submit func(context.Context, node.Request) (*node.Result, error)
	// Settle, if not nil, returns once every partition has taken all that any had committed before.
	Settle func(context.Context) error
}

// limits are what tests make smaller.
type limits struct {
	// bodyBytes bounds one request after decompression, and inFlightBytes the bodies of all at once.
	bodyBytes, inFlightBytes int64
	// stall is how long a client may take over each [stallBytes] that it sends or is sent.
	stall time.Duration
	// heartbeat is the longest silence on a live tail, and tails is how many there may be.
	heartbeat time.Duration
	tails     int64
	session   time.Duration
}

var defaultLimits = limits{
	bodyBytes: 64 << 20, inFlightBytes: 256 << 20, stall: 30 * time.Second, heartbeat: 15 * time.Second, tails: 256, session: 12 * time.Hour,
}

// API is an [http.Handler]. It sets its own deadlines on bodies and answers, so
// its server needs a ReadHeaderTimeout and an IdleTimeout, and no other.
type API struct {
	node    *node.Node
	decoder func() *intake.Decoder
	log     *slog.Logger
	limits  limits
	topics  func() map[string]TopicStats
	console http.Handler

	registry *registry.Registry

	mesh   *mesh.Mesh
	submit func(context.Context, node.Request) (*node.Result, error)
	settle func(context.Context) error
	sums   sums
	finder finder

	mux      *http.ServeMux
	huma     huma.API
	metrics  *metrics
	sessions sessions
	secrecy  func() secrecy
	encoders sync.Pool

	backtests backtests

	inFlight, decoding, tails *semaphore.Weighted
	explaining, trying        *semaphore.Weighted
	// resending keeps two resends by filter from choosing the same events.
	resending sync.Mutex
	draining  context.Context
	drain     context.CancelFunc
}

// New returns the API of a node.
func New(n *node.Node, options Options) *API { return newAPI(n, options, defaultLimits) }

func newAPI(n *node.Node, options Options, l limits) *API {
	if options.Topics == nil {
		options.Topics = func() map[string]TopicStats { return map[string]TopicStats{} }
	}
	if options.Submit == nil {
		options.Submit = n.Submit
	}
	if options.Settle == nil {
		options.Settle = func(context.Context) error { return nil }
	}
	a := &API{
		mesh: cmp.Or(options.Mesh, mesh.New(partition.Place{}, nil)), submit: options.Submit, settle: options.Settle,
		node: n, decoder: intake.For(n), log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)), limits: l,
		mux: http.NewServeMux(), topics: options.Topics, secrecy: node.PerEdition(n, secrecyOf),
		inFlight: semaphore.NewWeighted(l.inFlightBytes), tails: semaphore.NewWeighted(l.tails),
		decoding: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))),
	}
	a.draining, a.drain = context.WithCancel(context.Background())
	a.console, a.registry = options.Console, options.Registry
	a.encoders.New = func() any { return encoders{} }
	a.huma = humago.New(a.mux, openAPIConfig(cmp.Or(options.Version, "dev")))
	a.mux.HandleFunc("/", a.noRoute)
	a.metrics = a.newMetrics()
	a.defineSums()
	a.defineFinder()
	a.routeSend()
	a.routeEvents()
	a.routeTail()
	a.routeResend()
	a.routeStats()
	a.routeReconciliation()
	a.routeStrategies()
	a.routeAgents()
	a.routeBundles()
	a.routeFlows()
	a.routeTables()
	a.routeCheck()
	a.routeTrials()
	a.routeExplanations()
	a.routeBacktests()
	a.routeCatalog(options.Stage)
	a.routeDefinitions()
	a.routeChanges()
	a.routeCluster(options.Survey)
	a.routeAdmin()
	a.routeSession()
	a.routeHealth()
	a.routeOpenAPI()
	return a
}

// Drain ends live tails and makes /readyz fail, so that [http.Server.Shutdown] can finish.
func (a *API) Drain() { a.drain() }

// The values are shared by all answers, and never changed.
var securityHeaders = http.Header{
	"Content-Security-Policy": {"default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"},
	"X-Content-Type-Options":  {"nosniff"},
	"Cache-Control":           {"no-store"},
	"Referrer-Policy":         {"same-origin"},
}

// ServeHTTP answers one request.
func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{ResponseWriter: w, api: a, operation: "none", control: http.NewResponseController(w)}
	x.request = r.WithContext(context.WithValue(r.Context(), exchangeKey{}, x))
	header := w.Header()
	maps.Copy(header, securityHeaders)
	if r.ContentLength != 0 { // Even a body that is refused is read for a while.
		_ = x.control.SetReadDeadline(time.Now().Add(a.limits.stall))
	}
	defer a.finish(x, time.Now())
	a.mux.ServeHTTP(x, x.request)
}

func (a *API) finish(x *exchange, start time.Time) {
	a.inFlight.Release(x.reserved)
	fault := recover()
	if fault != nil && fault != http.ErrAbortHandler { //nolint:errorlint // It is a panic's value.
		a.log.Error("request panicked", "operation", x.operation, "panic", fmt.Sprintf("%T", fault), "stack", string(debug.Stack()))
		if x.status == 0 {
			fault = nil
			x.fail(huma.Error500InternalServerError("the server has a fault, which its log describes: please report it"))
		}
	}
	took := time.Since(start)
	a.metrics.observe(x.operation, x.status, took)
	level := slog.LevelDebug
	if x.status == http.StatusUnauthorized || x.status == http.StatusForbidden {
		level = slog.LevelWarn
	}
	a.log.LogAttrs(x.context(), level, "request", slog.String("operation", x.operation), slog.Int("status", x.status),
		slog.String("token", x.token.Name), slog.String("remote", x.request.RemoteAddr), slog.Duration("took", took))
	if fault != nil {
		panic(http.ErrAbortHandler)
	}
}

func (a *API) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		if _, pattern := a.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	x := exchangeOf(r.Context())
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	if allowed == nil && reads && a.console != nil && !strings.HasPrefix(r.URL.Path+"/", "/v1/") {
		x.operation = "console"
		a.console.ServeHTTP(w, r)
		return
	}
	if allowed == nil {
		x.fail(huma.Error404NotFound("there is no such path: /openapi.json lists them all"))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	x.fail(huma.Error405MethodNotAllowed("this path does not take that method: use " + strings.Join(allowed, " or ")))
}
