package project

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"
)

var update = flag.Bool("update", false, "rewrite the generated and golden files")

func golden(t *testing.T, path string, got []byte) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s is stale (%v): run go test ./internal/project -update, and read the difference", path, err)
	}
}

func TestGeneratedFilesAreFresh(t *testing.T) {
	golden(t, "../../docs/eddy.schema.json", JSONSchema())
	golden(t, "../../docs/definitions.md", referencePage())
}

// soundProjects are the cases, and a project that uses every key.
func soundProjects(t testing.TB) []string {
	paths, err := filepath.Glob("../../testdata/cases/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatal("no cases:", err)
	}
	return append(paths, "testdata/everything/project.yaml")
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestJSONSchema(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("eddy.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(JSONSchema())))); err != nil {
		t.Fatal(err)
	}
	schema := must(compiler.Compile("eddy.json"))
	validate := func(source []byte) error {
		var documents []any
		if err := yaml.Load(source, &documents, yaml.WithAllDocuments()); err != nil {
			t.Fatal(err)
		}
		for _, d := range documents {
			if err := schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(json.Marshal(d)))))); err != nil {
				return err
			}
		}
		return nil
	}
	for _, path := range soundProjects(t) {
		if err := validate(read(t, path)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	step := func(s string) string { return "{kind: strategy, name: S, from: E, steps: [" + s + "]}" }
	for _, source := range []string{
		"{name: E}", "{kind: evnt, name: E}", "{kind: event}", "{kind: event, name: 1st}", "{kind: event, name: E, feilds: {}}",
		"{kind: event, name: E, fields: {A: text}}", "{kind: event, name: E, fields: {event: string}}",
		"{kind: event, name: E, fields: {A: {type: int, pattern: x}}}", "{kind: event, name: E, fields: {A: {type: list}}}",
		"{kind: event, name: E, fields: {}, payload: P}", "{kind: event, name: E, remember: 7}", "{kind: event, name: E, enrich: [{filter: A}]}",
		"{kind: strategy, name: S}", step("{window: rolling, size: 3}"), step("{window: sliding}"), step("{window: sliding, size: 0}"),
		step("{window: session, gap: 1m, size: 3}"), step("{filter: A, let: {B: C}}"), step("{pattern: [{when: A}]}"), step("{join: {primary: []}}"),
		"{kind: connection, name: C}", "{kind: topic, name: T, connection: C, format: avro}",
		"{kind: test, name: t, steps: [{send: E, status: ok}]}", "{kind: test, name: t, steps: [{apply: {kind: strategy, name: S}}]}",
	} {
		if validate([]byte(source)) == nil {
			t.Errorf("the schema accepts %s", source)
		}
		if _, diagnostics := Parse("x", []byte(source+"\n---\n{kind: event, name: Other}")); len(diagnostics) == 0 {
			t.Errorf("the loader accepts %s", source)
		}
	}
}
