package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
)

// effect is what a server acts on in one run.
type effect struct {
	environment []string // For its connections.
	// write writes what has been done, as rows.
	write func(*server, io.Writer) error
	end   func()
}

func tableRows(*bench) (effect, error) {
	return effect{write: func(s *server, to io.Writer) error { return s.writePages(to, "/v1/tables/Customer/rows?") }}, nil
}

// webhookBodies starts a receiver that takes every call at once.
func webhookBodies(*bench) (effect, error) {
	var turn sync.Mutex
	var bodies bytes.Buffer
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		turn.Lock()
		defer turn.Unlock()
		fmt.Fprintf(&bodies, "%s\n", bytes.TrimSpace(body))
	}))
	return effect{
		environment: []string{"EFFECT_URL=" + receiver.URL, "EFFECT_SECRET=whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text()))},
		write: func(_ *server, to io.Writer) error {
			turn.Lock()
			defer turn.Unlock()
			_, err := bodies.WriteTo(to)
			return err
		},
		end: receiver.Close,
	}, nil
}

// databaseRows starts a PostgreSQL that does not sync, so that the time is Eddy's as far as it can be.
func databaseRows(*bench) (effect, error) {
	ports, err := freePorts(1)
	if err != nil {
		return effect{}, err
	}
	// It is removed when the command's input ends.
	cmd := exec.Command("pg_virtualenv", "-t", "sh", "-c", `echo "postgres://$PGUSER:$PGPASSWORD@127.0.0.1:$PGPORT/postgres?sslmode=disable"; cat`)
	cmd.Env, cmd.Stderr = append(os.Environ(), "PGPORT="+ports[0]), os.Stderr
	input, noInput := cmd.StdinPipe()
	output, noOutput := cmd.StdoutPipe()
	if err := errors.Join(noInput, noOutput, cmd.Start()); err != nil {
		return effect{}, fmt.Errorf("%w: it comes with Debian's postgresql", err)
	}
	end := func() {
		input.Close()
		_ = cmd.Wait() // It has said what went wrong.
	}
	lines := bufio.NewScanner(output)
	for lines.Scan() && !bytes.HasPrefix(lines.Bytes(), []byte("postgres://")) {
		continue
	}
	url := lines.Text()
	execute := func(statement string, to io.Writer) error {
		if url == "" {
			return errors.New("PostgreSQL has not started")
		}
		session, err := pgconn.Connect(context.Background(), url)
		if err != nil {
			return err
		}
		defer session.Close(context.Background())
		_, err = session.CopyTo(context.Background(), to, statement)
		return err
	}
	if err := execute("create table booking (id text primary key, value numeric)", io.Discard); err != nil {
		end()
		return effect{}, err
	}
	return effect{
		environment: []string{"EFFECT_URL=" + url}, end: end,
		write: func(_ *server, to io.Writer) error {
			return execute(`copy (select row_to_json(b) from (select id as "ID", value as "Value" from booking) b) to stdout`, to)
		},
	}, nil
}
