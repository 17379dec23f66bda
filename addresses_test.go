package eddy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/eddy"
)

func TestMalformedAddressesAreRefusedAtTheStart(t *testing.T) {
	const (
		http     = `http: {url: "${ADDRESS}"}`
		postgres = `postgres: {url: "${ADDRESS}"}`
		kafka    = `kafka: {brokers: "${ADDRESS}"}` + "\n---\n{kind: topic, name: T, connection: C}\n---\n{kind: event, name: Out, publish: T}"
	)
	for _, c := range []struct{ connection, address, want string }{
		{http, "http://127.0.0.1:/hook", "not an http or https URL"},
		{http, "http://:1/hook", "not an http or https URL"},
		{`http: {url: "http://127.0.0.1:/hook"}`, "", "not an http or https URL"},
		{http, "http://127.0.0.1:1/a:", ""},
		{postgres, "postgres://eddy:hunter2@127.0.0.1:/db", "not a PostgreSQL connection string"},
		{postgres, "postgresql://127.0.0.1:,127.0.0.1:1", "not a PostgreSQL connection string"},
		{postgres, "postgres://eddy:@127.0.0.1:1/db", ""},
		{postgres, "postgres://eddy:,hunter2@[::1]/db", ""},
		{kafka, "127.0.0.1:", "not the addresses of brokers"},
		{kafka, "SASL_SSL://eddy:hunter2@127.0.0.1:1", "not the addresses of brokers"},
	} {
		t.Setenv("ADDRESS", c.address)
		path := filepath.Join(t.TempDir(), "project.yaml")
		if err := os.WriteFile(path, []byte("{kind: event, name: E}\n---\nkind: connection\nname: C\n"+c.connection), 0o600); err != nil {
			t.Fatal(err)
		}
		e, err := eddy.Open(path, eddy.Options{Data: t.TempDir(), MinFree: 1})
		if err == nil {
			err = e.Close()
		}
		if said := fmt.Sprint(err); (err == nil) != (c.want == "") || !strings.Contains(said, c.want) || strings.Contains(said, "hunter2") {
			t.Errorf("%s %s: got %v, want %q", c.connection, c.address, err, c.want)
		}
	}
}
