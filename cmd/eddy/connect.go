package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/eddy/internal/client"
)

// A token has no flag, since other users of a machine can see a command line.
const urlVariable, tokenVariable = "EDDY_URL", "EDDY_TOKEN"

// serverFlags say how a command reaches the server.
type serverFlags struct {
	url, authorities string
	patience         time.Duration
}

func (f *serverFlags) add(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.StringVar(&f.url, "url", "", "the server's `URL` (default: "+urlVariable+", or http://"+defaultListen+")")
	flags.StringVar(&f.authorities, "ca", "", "trust the authorities in this PEM `FILE` in place of the system's")
}

func (f *serverFlags) addPatience(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&f.patience, "retry-for", 2*time.Minute, "how long to keep trying a server that is away or busy")
}

func (f *serverFlags) connect() (*client.Client, error) {
	token := strings.TrimSpace(os.Getenv(tokenVariable))
	if token == "" {
		return nil, usageError("set %s to a token: the server's first start shows one, and `eddy token create` makes more", tokenVariable)
	}
	c, err := client.New(cmp.Or(f.url, os.Getenv(urlVariable), "http://"+defaultListen), token, f.authorities)
	if err != nil {
		return nil, usageError("%w", err)
	}
	c.Patience = f.patience
	return c, nil
}

// connected is [action] for a command that talks to the server.
func (f *serverFlags) connected(do func(*cobra.Command, *client.Client, []string) error) func(*cobra.Command, []string) error {
	return action(func(cmd *cobra.Command, args []string) error {
		c, err := f.connect()
		if err != nil {
			return err
		}
		return do(cmd, c, args)
	})
}

// tellRetries says why a command is waiting, once for each cause in a row.
func tellRetries(c *client.Client, w io.Writer) {
	var last string
	var until time.Time
	c.Retrying = func(cause error, wait time.Duration) {
		if cause.Error() != last || time.Since(until) > time.Second {
			fmt.Fprintln(w, "eddy: trying again:", cause)
		}
		last, until = cause.Error(), time.Now().Add(wait)
	}
}
