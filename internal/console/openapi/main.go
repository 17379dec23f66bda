// Command openapi prints the API's OpenAPI document, from which the console's types are generated.
package main

import (
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"example.com/eddy"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	folder, err := os.MkdirTemp("", "eddy-openapi-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	project := filepath.Join(folder, "project.yaml")
	if err := os.WriteFile(project, []byte("{kind: event, name: Any, fields: {ID: string}}"), 0o600); err != nil {
		return err
	}
	engine, err := eddy.Open(project, eddy.Options{Data: filepath.Join(folder, "data"), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	secret := eddy.NewSecret()
	if _, err := engine.AddAdminToken(secret); err != nil {
		return err
	}
	request, answer := httptest.NewRequest(http.MethodGet, "/openapi.json", nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+secret)
	if engine.ServeHTTP(answer, request); answer.Code != http.StatusOK {
		return fmt.Errorf("/openapi.json: %s", answer.Body)
	}
	_, err = answer.Body.WriteTo(os.Stdout)
	return err
}
