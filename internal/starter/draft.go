package starter

import (
	"fmt"
	"os"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/project"
)

// maxListed is how many rejected rows a draft names.
const maxListed = 10

// Options settle what a file cannot say for itself. The zero value is the default.
type Options struct {
	// Event is the event's name. By default it comes from the file's.
	Event   string
	Dialect codec.Dialect
	// Order is that of dates which could be read either way round.
	Order codec.DateOrder
}

// Draft is a project for the events in one file. It holds none of that file's values.
type Draft struct {
	Files []File
	// Event is the event's name. ID, Time and Reference are its fields for those, or "".
	Event, ID, Time, Reference string
	// Sensitive are the fields that were marked so.
	Sensitive []string
	// Doubts are choices that its reader should look at.
	Doubts []string
	// Rows is how many the event reads, and Rejected how many it does not: broken ones, or a line of totals.
	Rows, Rejected int
	// Causes are those of the first rejected rows, each with its line.
	Causes []string
}

// DraftFrom reads the whole file at path twice: to choose the fields, and to try them.
func DraftFrom(path string, options Options) (*Draft, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("cannot read the input: %w", err)
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file that can be read twice: name one file of events", path)
	}
	d, err := draft(path, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return d, nil
}

func draft(path string, options Options) (*Draft, error) {
	s, err := surveyFile(path, options.Dialect)
	if err != nil {
		return nil, err
	}
	m, err := newModel(s, options.Order)
	if err != nil {
		return nil, err
	}
	if m.name = options.Event; m.name == "" {
		m.name = eventName(path)
	}
	if !plainName.MatchString(m.name) {
		return nil, fmt.Errorf("its event cannot be named %q: use letters, digits and _, with no leading digit", m.name)
	}
	events := File{"events.yaml", m.eventYAML()}
	d := &Draft{
		Files: []File{events, {"strategies.yaml", m.strategyYAML()}, {"tests.yaml", m.testYAML()}, editorSchema()},
		Event: m.name, ID: m.id.String(), Time: m.time.String(), Reference: m.reference.String(), Doubts: m.doubts,
	}
	for _, f := range m.leaves {
		if f.sensitive {
			d.Sensitive = append(d.Sensitive, f.String())
		}
	}
	p, mistakes := project.Parse(events.Name, events.Text)
	if len(mistakes) > 0 {
		return nil, fmt.Errorf("its draft would have mistakes:\n%w", mistakes)
	}
	def := p.Event(m.name)
	err = eachRecord(path, def.Schema, def.CSV, func(r *codec.Record) error {
		if r.Err == nil {
			d.Rows++
		} else if d.Rejected++; d.Rejected <= maxListed {
			d.Causes = append(d.Causes, fmt.Sprintf("%s:%d: %v", path, r.Line, r.Err))
		}
		return nil
	})
	if err == nil && d.Rejected > d.Rows {
		err = fmt.Errorf("most of its rows cannot be read, such as\n%s", d.Causes[0])
	}
	return d, err
}

// eachRecord lends do the file's records, until it returns an error.
func eachRecord(path string, schema event.Schema, dialect codec.Dialect, do func(*codec.Record) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	source, err := codec.Open(file, schema, time.UTC, dialect)
	if err != nil {
		return err
	}
	return source.Each(source.NewReader(), do)
}
