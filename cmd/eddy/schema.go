package main

import (
	"github.com/spf13/cobra"

	"example.com/eddy/internal/project"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of definitions, for an editor",
		Args:  cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(project.JSONSchema())
			return err
		}),
	}
}
