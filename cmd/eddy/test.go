package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/eddy/internal/scenario"
)

func testCommand() *cobra.Command {
	var only, bindings string
	cmd := &cobra.Command{
		Use:   "test PROJECT...",
		Short: "Run the tests of each project",
		Long:  "Run the tests of each project. Every test starts empty, on a simulated clock.",
		Args:  needs(1, 0),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			out := cmd.OutOrStdout()
			passed, failed, broken := 0, 0, 0
			for _, path := range args {
				p, _, err := load(path, bindings, cmd.ErrOrStderr())
				if err != nil {
					fmt.Fprintln(cmd.ErrOrStderr(), "eddy:", err)
					broken++
					continue
				}
				for _, test := range p.Tests {
					if !strings.Contains(test.Name.Value, only) {
						continue
					}
					if failures := scenario.Run(p, test); len(failures) > 0 {
						failed++
						fmt.Fprintf(out, "FAIL  %s: %s\n%v\n\n", path, test.Name.Value, failures)
					} else {
						passed++
						fmt.Fprintf(out, "ok    %s: %s\n", path, test.Name.Value)
					}
				}
			}
			fmt.Fprintf(out, "%d passed, %d failed\n", passed, failed)
			switch {
			case failed+broken > 0:
				return exitError{status: exitFailure}
			case passed == 0 && only != "":
				return usageError("no test has %q in its name", only)
			case passed == 0: // A pipeline that checks nothing must not look green.
				return fmt.Errorf("there is no test in %s: add a document with kind: test", strings.Join(args, ", "))
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&only, "only", "", "run only the tests whose names contain this `TEXT`")
	addBindingsFlag(cmd, &bindings)
	return cmd
}
