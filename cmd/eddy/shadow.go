package main

import (
	"github.com/spf13/cobra"

	"example.com/eddy/internal/client"
)

func shadowCommand() *cobra.Command {
	var f backtestFlags
	cmd := &cobra.Command{
		Use:     "shadow STRATEGY",
		Short:   "Say which alerts a shadow strategy has added and lost on live traffic",
		Long:    "Compare the alerts that a shadow strategy would have raised with the real ones, over the time in which both have run.",
		Example: "  eddy shadow TrendingUpTrial --against TrendingUp",
		Args:    needs(1, 1),
		RunE:    f.server.connected(f.shadow),
	}
	cmd.Flags().StringVar(&f.against, "against", "", "the real `STRATEGY` (default: the one that emits the same event, or that it is plainly a variant of)")
	f.addShared(cmd)
	return cmd
}

func (f *backtestFlags) shadow(cmd *cobra.Command, c *client.Client, args []string) error {
	if _, err := f.times(); err != nil {
		return err
	}
	comparison, err := c.CompareShadow(cmd.Context(), args[0], f.against, f.scope)
	if err != nil {
		return err
	}
	return f.print(cmd, comparison, func(p *page) { p.comparison(comparison) })
}
