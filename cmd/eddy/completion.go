package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/eddy/internal/checked"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
)

// completionTimeout is how long the Tab key waits for a server.
const completionTimeout = 2 * time.Second

func choices(values ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
}

// flagCompletions go by "command flag", or else by the flag alone.
var flagCompletions = map[string]cobra.CompletionFunc{
	"run format":    choices("json", "csv", "table"),
	"run only":      projectNames(emittedEvents),
	"tail status":   choices("accepted", "duplicate", "rejected", "error"),
	"tail outcome":  choices("late", "noKey", "suppressed", "failed"),
	"tail event":    serverNames("event", "strategy"),
	"changes state": choices("waiting", "warming", "applied", "rejected", "cancelled", "failed"),
	"strategy":      serverNames("strategy"),
	"role":          choices(node.RoleNames...),
	"log-format":    choices("text", "json"),
	"date-order":    choices(dateOrders...),
	"decimal":       choices(".", ","),
	"delimiter":     choices(",", ";", "|", "tab", "whitespace"),
	"encoding":      choices("utf-8", "utf-16le", "windows-1252", "windows-1250", "iso-8859-15", "shift_jis"),
}

// completionOf goes by the placeholder that the help gives an argument or a flag's value.
func completionOf(placeholder string) cobra.CompletionFunc {
	switch placeholder {
	case "PROJECT", "PATH":
		return cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
	case "FOLDER", "DATA":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case "FILE", "EVENT=FILE", "BROKERS":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	case "KIND":
		return choices(project.Kinds()...)
	case "STRATEGY":
		return serverNames("strategy")
	case "EVENT":
		return projectNames(func(e *engine.Engine) (names []string) {
			for _, d := range e.Events() {
				names = append(names, d.Name)
			}
			return names
		})
	}
	return cobra.NoFileCompletions
}

// addCompletion gives every argument and flag below parent its completion, from their help.
func addCompletion(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		addCompletion(cmd)
		cmd.ValidArgsFunction = completeArgument
		register := func(flag *pflag.Flag) {
			placeholder, _ := pflag.UnquoteUsage(flag)
			complete := completionOf(placeholder)
			for _, key := range []string{flag.Name, cmd.Name() + " " + flag.Name} {
				if particular := flagCompletions[key]; particular != nil {
					complete = particular
				}
			}
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // It refuses only a flag that has one.
		}
		cmd.Flags().VisitAll(register)
		cmd.PersistentFlags().VisitAll(register)
	}
}

func completeArgument(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	use, _, _ := strings.Cut(strings.NewReplacer("[", "", "]", "").Replace(cmd.Use), " --")
	placeholders := strings.Fields(strings.ReplaceAll(use, "...", ""))[1:]
	at := len(args)
	if strings.HasSuffix(use, "...") {
		at = min(at, len(placeholders)-1)
	}
	switch {
	case at >= len(placeholders):
		return nil, cobra.ShellCompDirectiveNoFileComp
	case at == 1 && placeholders[0] == "KIND":
		return serverNames(args[0])(cmd, args, typed)
	}
	return completionOf(placeholders[at])(cmd, args, typed)
}

// projectNames completes from the project that is the first argument.
func projectNames(list func(*engine.Engine) []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if len(args) > 0 {
			if _, e, err := checked.Load(args[0], ""); err == nil {
				names = list(e)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// serverNames completes from the live definitions of those kinds. Without a token it asks no server.
func serverNames(kinds ...string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		var server serverFlags
		server.url, _ = cmd.Flags().GetString("url")
		server.authorities, _ = cmd.Flags().GetString("ca")
		c, err := server.connect()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		for _, kind := range kinds {
			definitions, _ := c.Definitions(ctx, kind) // A prompt has no place for an error.
			for _, d := range definitions {
				names = append(names, d.Name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
