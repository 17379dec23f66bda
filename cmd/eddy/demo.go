package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.com/eddy"
	"example.com/eddy/examples/bank"
	"example.com/eddy/internal/demo"
)

const (
	// What the demo keeps in its folder.
	demoProject = "demo-bank"
	demoData    = "demo-data"

	demoMinFree = 64 << 20
)

type demoFlags struct {
	server serveFlags
	folder string
	rate   float64
}

func demoCommand() *cobra.Command {
	var f demoFlags
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run an example bank with generated traffic",
		Long: `Start a server on an example bank, with a month of past traffic and more arriving live,
and print a link that signs in to it. The demo calls no other system. Ctrl-C stops it.`,
		Example: `  eddy demo
  eddy demo --data my-demo --rate 1000`,
		Args: cobra.NoArgs,
		RunE: action(f.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.folder, "data", "", "keep the project and its data in this `FOLDER` (default: a temporary one, removed on exit)")
	flags.StringVar(&f.server.listen, "listen", defaultListen, "listen on this loopback `HOST:PORT`; if the default is taken, any free port")
	flags.Float64Var(&f.rate, "rate", 2, "send `N` ordinary events a second, beside the fraud")
	return cmd
}

func (f *demoFlags) run(cmd *cobra.Command, _ []string) (err error) {
	if !(f.rate >= 0 && f.rate <= demo.MaxRate) {
		return usageError("--rate: %v is not from 0 to %d events a second", f.rate, demo.MaxRate)
	}
	// From here a first signal, or a closed terminal, must leave time to remove the folder.
	ctx, restoreSignals := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer restoreSignals()
	context.AfterFunc(ctx, restoreSignals)
	cmd.SetContext(ctx)

	if f.folder == "" {
		if f.folder, err = os.MkdirTemp("", "eddy-demo-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(f.folder)) }()
	}
	if err := unpackBank(f.folder); err != nil {
		return err
	}
	s := &f.server
	s.options.Data, s.minFree = filepath.Join(f.folder, demoData), demoMinFree
	s.logFormat, s.logLevel = "text", slog.LevelWarn
	s.loopbackOnly, s.orAnyPort = true, !cmd.Flags().Changed("listen")
	return s.serve(cmd, filepath.Join(f.folder, demoProject), f.begin)
}

// unpackBank writes the project into a new or empty folder. One that an earlier demo has
// used keeps its project, which may have been edited. Any other could be a real server's.
func unpackBank(folder string) error {
	project := filepath.Join(folder, demoProject)
	if _, err := os.Stat(project); err == nil {
		return nil
	}
	if entries, err := os.ReadDir(folder); len(entries) > 0 {
		return usageError("--data: %s has files that are not a demo's: name a new or empty folder", folder)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("--data: %w", err)
	}
	return os.CopyFS(project, bank.Files)
}

// begin loads the past into new data, starts live traffic and shows the way in.
func (f *demoFlags) begin(ctx context.Context, engine *eddy.Engine, url string, out io.Writer, log *slog.Logger) error {
	fresh, secret := !engine.HasTokens(), eddy.NewSecret()
	if _, err := engine.AddAdminToken(secret); err != nil {
		return err
	}
	// As the seed, the head makes every new demo alike, and gives one that goes on other victims.
	head, err := engine.Head()
	if err != nil {
		return err
	}
	traffic, err := demo.New(engine, head)
	if err == nil && fresh {
		err = traffic.Past(ctx, time.Now())
	}
	if ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	go traffic.Live(ctx, f.rate, log)
	_, err = fmt.Fprintf(out, `The example bank is open, with a month of traffic and more arriving. Sign in:

  %[1]s/#token=%[2]s

Or watch its cases from another terminal:

  export EDDY_URL=%[1]s EDDY_TOKEN=%[2]s
  eddy tail --event cases:CaseOpened

A few events and deliveries fail on purpose, for you to mend.
Its definitions are in %[3]s. Ctrl-C stops it.

`, url, secret, filepath.Join(f.folder, demoProject))
	return err
}
