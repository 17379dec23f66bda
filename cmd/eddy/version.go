package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"example.com/eddy"
)

// addVersion adds `eddy version` and --version, which print the same line.
func addVersion(root *cobra.Command) {
	root.Version = fmt.Sprintf("eddy %s %s %s/%s", eddy.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	root.SetVersionTemplate("{{.Version}}\n")
	root.AddCommand(&cobra.Command{
		Use:   "version",
		Short: "Print Eddy's version",
		Args:  cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), root.Version)
			return err
		}),
	})
}
