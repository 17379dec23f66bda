package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/eddy/internal/client"
	"example.com/eddy/internal/node"
)

func tokenCommand() *cobra.Command {
	var server serverFlags

	create := &cobra.Command{
		Use: "create NAME --role ROLE", Short: "Make a token, and print its secret this once", Args: needs(1, 1), RunE: server.connected(createToken),
		Example: "  eddy token create core-banking --role sender --source core",
	}
	create.Flags().String("role", "", "what it may do: "+strings.Join(node.RoleNames, ", "))
	create.Flags().String("source", "", "the only `SOURCE` that a sender may send as")
	cmd := &cobra.Command{
		Use: "token", Short: "Create, list and revoke a server's tokens", Long: "Create, list and revoke a server's tokens. EDDY_TOKEN must be an admin's.",
		Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error { return usageError("say create, list or revoke") },
	}
	cmd.AddCommand(create,
		&cobra.Command{Use: "list", Short: "List the tokens", Args: cobra.NoArgs, RunE: server.connected(listTokens)},
		&cobra.Command{Use: "revoke NAME", Short: "End a token at once", Args: needs(1, 1), RunE: server.connected(revokeToken)})
	server.add(cmd)
	return cmd
}

func createToken(cmd *cobra.Command, c *client.Client, args []string) error {
	t := client.Token{Name: args[0], Role: cmd.Flag("role").Value.String(), Source: cmd.Flag("source").Value.String()}
	if !slices.Contains(node.RoleNames, t.Role) {
		return usageError("--role: give one of %s", strings.Join(node.RoleNames, ", "))
	}
	secret, err := c.CreateToken(cmd.Context(), t)
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "The secret of %s is shown only now:\n", t.Name)
	_, err = fmt.Fprintln(cmd.OutOrStdout(), secret)
	return err
}

func listTokens(cmd *cobra.Command, c *client.Client, _ []string) error {
	tokens, err := c.Tokens(cmd.Context())
	if err != nil {
		return err
	}
	table := newColumns(cmd.OutOrStdout(), "NAME", "ROLE", "SOURCE", "CREATED", "STATE")
	for _, t := range tokens {
		state := "active"
		if t.Revoked {
			state = "revoked"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", t.Name, t.Role, cmp.Or(t.Source, "-"), toSecond(t.Created), state)
	}
	return table.Flush()
}

func revokeToken(cmd *cobra.Command, c *client.Client, args []string) error {
	err := c.RevokeToken(cmd.Context(), args[0])
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "%s is revoked\n", args[0])
	}
	return err
}
