package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"example.com/eddy"
)

const (
	defaultListen = "127.0.0.1:7070"

	// The API sets deadlines of its own on bodies and answers.
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
	// stopGrace is how long requests may go on after a signal.
	stopGrace = 15 * time.Second
	// handoverGrace is how long they may before a cluster's node gives up its partitions.
	handoverGrace  = 300 * time.Millisecond
	maxHeaderBytes = 64 << 10
	// shortSecret is the length below which a token could be guessed.
	shortSecret = 16
)

type serveFlags struct {
	options                      eddy.Options
	listen, cert, key, logFormat string
	insecure, newAdminToken      bool
	maxState, minFree, idMemory  byteSize
	cluster                      clusterFlags
	clusterCA                    string

	// These have no flag, and are for the demo.
	logLevel                slog.Level
	loopbackOnly, orAnyPort bool
}

func serveCommand() *cobra.Command {
	f := serveFlags{maxState: eddy.DefaultMaxState, minFree: eddy.DefaultMinFree, idMemory: eddy.DefaultIDMemory}
	cmd := &cobra.Command{
		Use:   "serve PROJECT",
		Short: "Run a project as a server",
		Long: `Take events over HTTP, store them, and run the project's strategies and agents.

The first start takes its admin token from EDDY_TOKEN, or makes one and shows it once.
Logs go to standard error. SIGTERM or Ctrl-C stops the server cleanly.`,
		Example: `  eddy serve examples/trend
  eddy serve fraud --data /var/lib/eddy --listen :7070 --tls-cert cert.pem --tls-key key.pem`,
		Args: needs(1, 1),
		RunE: action(f.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.options.Data, "data", eddy.DefaultData, "keep everything in this `FOLDER`")
	flags.StringVar(&f.listen, "listen", defaultListen, "listen on this `HOST:PORT`; port 0 takes any that is free")
	flags.StringVar(&f.cert, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `FILE`")
	flags.StringVar(&f.key, "tls-key", "", "the certificate's private key, in a PEM `FILE`")
	flags.BoolVar(&f.insecure, "insecure", false, "serve plain HTTP beyond loopback, as behind a proxy that does TLS")
	flags.Var(&f.maxState, "max-state", "stop a strategy whose state outgrows this")
	flags.Var(&f.minFree, "min-free", "refuse events while the disk has less than this free")
	flags.Var(&f.idMemory, "id-memory", "let the duplicate check use this much memory, at about 4 bytes for each remembered id")
	flags.StringVar(&f.options.Stage, "stage", "", "use the settings that connections have for this `STAGE`")
	flags.BoolVar(&f.options.Rebuild, "rebuild", false, "warm every strategy from the journal instead of its checkpoint")
	flags.BoolVar(&f.options.RequireApproval, "require-approval", false, "make each change wait until someone other than its author approves it")
	flags.BoolVar(&f.newAdminToken, "new-admin-token", false, "make another admin token and show it, as when the last is lost")
	flags.StringVar(&f.logFormat, "log-format", "text", "log as text or json")
	f.cluster.add(cmd)
	flags.IntVar(&f.cluster.Partitions, "partitions", 0, "divide a new cluster's data into `N` partitions, for good (default: 16, or as many as the cluster has)")
	flags.StringVar(&f.cluster.Advertise, "advertise", "", "tell the cluster's other nodes to reach this one at this `HOST:PORT` or URL (default: --listen)")
	flags.StringVar(&f.clusterCA, "cluster-ca", "", "trust the other nodes' certificates by the authorities in this PEM `FILE`, in place of the system's")
	addBindingsFlag(cmd, &f.options.Bindings)
	return cmd
}

// byteSize is a flag such as 512MiB.
type byteSize uint64

func (b *byteSize) Type() string   { return "SIZE" }
func (b *byteSize) String() string { return humanize.IBytes(uint64(*b)) }

func (b *byteSize) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n == 0 || n > math.MaxInt64 {
		return errors.New("write a size above 0, such as 500MB or 4GiB")
	}
	*b = byteSize(n)
	return nil
}

func (f *serveFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.checkCluster(cmd); err != nil {
		return err
	}
	return f.serve(cmd, args[0], f.ensureToken)
}

// A welcome runs on the open engine before any request is taken. Its context ends when the server stops.
type welcome func(ctx context.Context, engine *eddy.Engine, url string, out io.Writer, log *slog.Logger) error

// serve runs a project until a signal or a failure.
func (f *serveFlags) serve(cmd *cobra.Command, project string, begin welcome) error {
	level := &slog.HandlerOptions{Level: f.logLevel}
	logs := map[string]slog.Handler{"text": slog.NewTextHandler(cmd.ErrOrStderr(), level), "json": slog.NewJSONHandler(cmd.ErrOrStderr(), level)}[f.logFormat]
	if logs == nil {
		return usageError("--log-format: %q is not text or json", f.logFormat)
	}
	log := slog.New(logs)
	server := &http.Server{
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: maxHeaderBytes, ErrorLog: slog.NewLogLogger(logs, slog.LevelWarn),
	}
	listener, url, err := f.bind(server)
	if err != nil {
		return err
	}
	defer listener.Close()

	f.options.Log, f.options.MaxState, f.options.MinFree = log, int64(f.maxState), uint64(f.minFree)
	f.options.IDMemory = int(min(f.idMemory, math.MaxInt))
	engine, err := f.open(cmd.Context(), project, url)
	if err != nil {
		return showMistakes(project, err, cmd.ErrOrStderr())
	}
	// Until here a signal ends the process at once, which a recovery can bear.
	signalled, restoreSignals := interruptible(cmd.Context())
	defer restoreSignals()
	if alone, is := engine.(*eddy.Engine); is {
		if err := begin(signalled, alone, url, cmd.OutOrStdout(), log); err != nil {
			return errors.Join(err, engine.Close())
		}
	}
	server.Handler = engine
	server.RegisterOnShutdown(engine.Drain)
	failed := make(chan error, 1)
	go func() {
		if server.TLSConfig != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	log.Info("listening", "url", url, "project", project, "data", f.options.Data)
	fmt.Fprintf(cmd.OutOrStdout(), "Eddy is listening on %s\n", url)

	select {
	case <-signalled.Done():
	case <-engine.Done():
	case err = <-failed:
	}
	restoreSignals() // So does a second one.
	log.Info("stopping")
	if member, is := engine.(*eddy.Member); is { // The other nodes can no longer reach its partitions, so those cannot wait for slow requests.
		defer time.AfterFunc(handoverGrace, func() { _ = member.Close() }).Stop()
	}
	grace, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		log.Warn("cut off the requests that had not ended", "after", stopGrace.String())
		_ = server.Close()
	}
	if err = errors.Join(err, engine.Close()); err == nil {
		log.Info("stopped")
	}
	return err
}

// A service is an engine, or a member of a cluster.
type service interface {
	http.Handler
	Drain()
	Done() <-chan struct{}
	Close() error
}

func (f *serveFlags) open(ctx context.Context, project, url string) (service, error) {
	if f.cluster.Brokers == "" {
		return eddy.Open(project, f.options)
	}
	c, err := f.membership(url)
	if err != nil {
		return nil, err
	}
	return eddy.Join(ctx, project, f.options, c)
}

// bind takes the port, and gives the server its certificate. It comes before the data is touched.
func (f *serveFlags) bind(server *http.Server) (listener net.Listener, url string, err error) {
	address, err := net.ResolveTCPAddr("tcp", f.listen)
	scheme := "http"
	switch {
	case err != nil:
		return nil, "", usageError("--listen: %w: write it as HOST:PORT, such as %s", err, defaultListen)
	case (f.cert == "") != (f.key == ""):
		return nil, "", usageError("--tls-cert and --tls-key go together")
	case f.cert != "":
		certificate, err := tls.LoadX509KeyPair(f.cert, f.key)
		if err != nil {
			return nil, "", fmt.Errorf("cannot use --tls-cert and --tls-key: %w", err)
		}
		scheme, server.TLSConfig = "https", &tls.Config{Certificates: []tls.Certificate{certificate}}
	case !address.IP.IsLoopback() && f.loopbackOnly:
		return nil, "", usageError("--listen %s reaches beyond this machine, which only `eddy serve` does: use an address such as %s", f.listen, defaultListen)
	case !address.IP.IsLoopback() && !f.insecure:
		return nil, "", usageError("--listen %s reaches beyond this machine, where tokens and events would travel in the clear: "+
			"give --tls-cert and --tls-key, or --insecure", f.listen)
	}
	if listener, err = net.ListenTCP("tcp", address); err != nil && f.orAnyPort {
		listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: address.IP})
	}
	if err != nil {
		return nil, "", fmt.Errorf("%w: choose another address with --listen", err)
	}
	bound := *listener.Addr().(*net.TCPAddr)
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	return listener, scheme + "://" + bound.String(), nil
}

// ensureToken gives a new data folder its admin. A secret goes to out and never to the log, which others read.
func (f *serveFlags) ensureToken(_ context.Context, engine *eddy.Engine, url string, out io.Writer, log *slog.Logger) error {
	if given := strings.TrimSpace(os.Getenv(tokenVariable)); given != "" && !engine.HasTokens() {
		name, err := engine.AddAdminToken(given)
		if err != nil {
			return err
		}
		log.Info("took the admin token from "+tokenVariable, "name", name)
		if len(given) < shortSecret {
			log.Warn("the admin token is short enough to be guessed: replace it with `eddy token create` and `eddy token revoke`")
		}
	}
	if engine.HasTokens() && !f.newAdminToken {
		return nil
	}
	secret := eddy.NewSecret()
	name, err := engine.AddAdminToken(secret)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, `The token %[1]q may do everything. It is shown only now:

  export EDDY_URL=%[2]s EDDY_TOKEN=%[3]s
  curl -H "Authorization: Bearer $EDDY_TOKEN" $EDDY_URL/v1/stats

Open the console: %[2]s/#token=%[3]s

`, name, url, secret)
	return err
}
