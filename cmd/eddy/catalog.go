package main

import (
	"github.com/spf13/cobra"

	"example.com/eddy/internal/catalog"
	"example.com/eddy/internal/suggest"
)

func catalogCommand() *cobra.Command {
	var bindings, stage string
	cmd := &cobra.Command{
		Use:   "catalog PROJECT [EVENT]",
		Short: "Print a project as AsyncAPI 3, or one event as JSON Schema",
		Example: `  eddy catalog examples/agents > asyncapi.json
  eddy catalog examples/trend Payment`,
		Args: needs(1, 2),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			p, e, err := load(args[0], bindings, cmd.ErrOrStderr())
			if err != nil {
				return err
			} else if err := p.CheckStage(stage); err != nil {
				return usageError("--stage: %w", err)
			}
			c := catalog.New(p, e, stage)
			var document []byte
			if len(args) == 1 {
				document = c.AsyncAPI()
			} else if document = c.Schema(args[1]); document == nil {
				return usageError("%s", suggest.Unknown("event", args[1], c.Events(), "the project has none"))
			}
			_, err = cmd.OutOrStdout().Write(document)
			return err
		}),
	}
	cmd.Flags().StringVar(&stage, "stage", "", "describe the connections and topics of this `STAGE`")
	addBindingsFlag(cmd, &bindings)
	return cmd
}
