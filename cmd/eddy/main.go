// Command eddy checks, tests, runs and serves event strategies.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/pprof"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The exit statuses, besides 0.
const (
	exitFailure  = 1
	exitUsage    = 2
	exitRejected = 3
)

// exitError ends the command with a status. Without a cause, all has been said.
type exitError struct {
	status int
	cause  error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

func usageError(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

// action makes the errors of a command failures. Any other error is cobra's, and so one of usage.
func action(do func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := do(cmd, args)
		if err != nil && !errors.As(err, new(exitError)) {
			return exitError{exitFailure, err}
		}
		return err
	}
}

// needs refuses fewer than least arguments, or more than most if that is not 0.
func needs(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most > 0 && len(args) > most {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// interruptible returns a context that Ctrl-C or SIGTERM ends in place of the process, until restore is called.
func interruptible(ctx context.Context) (_ context.Context, restore func()) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}

// startProfile writes a processor profile to path, if that is not "".
func startProfile(path string) (stop func()) {
	if path == "" {
		return func() {}
	}
	file, err := os.Create(path)
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "eddy: EDDY_CPU_PROFILE:", err)
		os.Exit(exitFailure)
	}
	return func() {
		pprof.StopCPUProfile()
		file.Close()
	}
}

// plainSwitches has help list --force, where pflag would write --force[=true|false] for a value with IsBoolFlag.
func plainSwitches(root *cobra.Command) {
	usage := root.UsageFunc()
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if f.Value.Type() == "bool" {
				f.Value = struct{ pflag.Value }{f.Value}
			}
		})
		return usage(cmd)
	})
}

func main() {
	root := &cobra.Command{
		Use:           "eddy",
		Short:         "Eddy runs strategies over events: windows, aggregates, joins and patterns.",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(initCommand(), checkCommand(), testCommand(), runCommand(), schemaCommand(), catalogCommand(),
		serveCommand(), demoCommand(), sendCommand(), tailCommand(), tokenCommand(), backupCommand(), clusterCommand(), receiveCommand(),
		applyCommand(), pullCommand(), changesCommand(), backtestCommand(), shadowCommand(), explainCommand(), trialCommand())
	root.AddCommand(definitionCommands()...)
	addVersion(root)
	addCompletion(root)
	plainSwitches(root)
	stopProfile := startProfile(os.Getenv("EDDY_CPU_PROFILE"))
	cmd, err := root.ExecuteC()
	stopProfile()
	if err == nil {
		return
	}
	exit := exitError{exitUsage, err}
	errors.As(err, &exit)
	if exit.cause != nil {
		fmt.Fprintln(os.Stderr, "eddy:", exit.cause)
	}
	if exit.status == exitUsage {
		fmt.Fprintf(os.Stderr, "See %s --help.\n", cmd.CommandPath())
	}
	os.Exit(exit.status)
}
