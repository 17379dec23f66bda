// Package starter makes the project that `eddy init` writes. It has a test that
// passes, and nothing that was there before is ever replaced.
package starter

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/eddy/internal/project"
)

// File is one file of a project.
type File struct {
	Name string
	Text []byte
}

// ExampleData is the file of events among those of [Example].
const ExampleData = "payments.csv"

//go:embed example
var example embed.FS

// Example returns a small project about payments.
func Example() (files []File) {
	entries, _ := example.ReadDir("example") // Nothing embedded can fail to be read.
	for _, entry := range entries {
		text, _ := example.ReadFile("example/" + entry.Name())
		files = append(files, File{entry.Name(), text})
	}
	return append(files, editorSchema())
}

const schemaFile = "eddy.schema.json"

func editorSchema() File { return File{schemaFile, project.JSONSchema()} }

// Write puts all the files in dir, which it makes if need be, or none of them.
func Write(dir string, files []File) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file: name a folder for the project, and any file of events after --from", dir)
	}
	if _, _, err := project.Load(dir); err == nil {
		return fmt.Errorf("%s has YAML files already, which would be part of the project: name a new folder", dir)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for i, f := range files {
		path := filepath.Join(dir, f.Name)
		err := create(path, f.Text)
		if err == nil {
			continue
		} else if errors.Is(err, fs.ErrExist) {
			err = fmt.Errorf("%s exists, and is never overwritten: name a new folder", path)
		}
		for _, written := range files[:i] {
			err = errors.Join(err, os.Remove(filepath.Join(dir, written.Name)))
		}
		return err
	}
	return nil
}

func create(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
