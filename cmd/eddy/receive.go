package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/spf13/cobra"
)

// maxWebhookBytes leaves room for the largest bundle.
const maxWebhookBytes = 256 << 20

func receiveCommand() *cobra.Command {
	f := serveFlags{loopbackOnly: true}
	cmd := &cobra.Command{
		Use:   "receive",
		Short: "Print the webhooks that an agent sends, to try it out",
		Long: `Stand in for the system that an agent calls: print each webhook's path, id and body
as a line of JSON, and answer 204, until Ctrl-C. It checks no signature.`,
		Example: "  eddy receive --listen 127.0.0.1:9000",
		Args:    cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			server := &http.Server{Handler: printWebhooks(cmd.OutOrStdout()), ReadHeaderTimeout: headerTimeout}
			listener, url, err := f.bind(server)
			if err != nil {
				return err
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			context.AfterFunc(ctx, func() { _ = server.Close() })
			fmt.Fprintln(cmd.ErrOrStderr(), "Receiving webhooks on", url)
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&f.listen, "listen", "127.0.0.1:9000", "listen on this loopback `HOST:PORT`; port 0 takes any that is free")
	return cmd
}

// printWebhooks answers with success only for what it has printed, so an agent tries the rest again.
func printWebhooks(out io.Writer) http.Handler {
	var printing sync.Mutex
	lines := json.NewEncoder(out)
	lines.SetEscapeHTML(false)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) {
		webhook := struct {
			Path string          `json:"path"`
			ID   string          `json:"id"`
			Body json.RawMessage `json:"body"`
		}{Path: r.URL.RequestURI(), ID: r.Header.Get("Webhook-Id")}
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxWebhookBytes)).Decode(&webhook.Body); err != nil {
			http.Error(w, "the body cannot be read as JSON: "+err.Error(), http.StatusBadRequest)
			return
		}
		printing.Lock()
		defer printing.Unlock()
		if err := lines.Encode(webhook); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	})
	return mux
}
