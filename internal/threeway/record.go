package threeway

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"example.com/eddy/internal/project"
)

const (
	recordName   = "eddy-sync.json"
	recordFormat = 1
	// maxSent is how many texts of one definition are remembered while they wait for approval.
	maxSent = 16
)

// SyncRecord is where a folder stood to one server.
type SyncRecord struct {
	// Place stands for the machine and path at which it was written.
	Place string `json:"place"`
	// Bases are by kind and name.
	Bases map[string]Base `json:"bases"`
}

// Checkout is a folder as a server is told of it.
type Checkout struct {
	Place string `json:"place" doc:"Stands for its machine and path."`
	// Texts are by kind and name, and Records by the identity of a server.
	Texts   map[string]Text       `json:"texts" doc:"By kind, a space and name."`
	Records map[string]SyncRecord `json:"records" doc:"From its hidden file, by the identity of a server."`
}

// FolderComparison is a server's answer to a [Checkout].
type FolderComparison struct {
	Server    string     `json:"server" doc:"The identity of the server's data folder."`
	Standings []Standing `json:"standings"`
}

type recordFile struct {
	Format  int                   `json:"format"`
	Servers map[string]SyncRecord `json:"servers"`
}

// CheckoutOf describes a folder. If its record cannot be read, it has none, and the error says why.
func CheckoutOf(f *project.Folder) (Checkout, error) {
	host, _ := os.Hostname() // At worst, the path stands alone.
	path, _ := filepath.Abs(f.Path)
	c := Checkout{Place: digestOf(host + " " + path), Texts: map[string]Text{}, Records: map[string]SyncRecord{}}
	for _, d := range f.Project.Definitions() {
		c.Texts[d.String()] = TextOf(d)
	}
	text, err := os.ReadFile(f.Beside(recordName))
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return c, err
	}
	var file recordFile
	if json.Unmarshal(text, &file) != nil || file.Format != recordFormat || file.Servers == nil {
		return c, fmt.Errorf("%s is damaged, or from another Eddy: restore it, or remove it and run `eddy pull`", f.Beside(recordName))
	}
	c.Records = file.Servers
	return c, nil
}

// Evidence returns what the records that are of one server say of a definition.
func (c Checkout) Evidence(records []SyncRecord, definition, caller string) Evidence {
	e := Evidence{Caller: caller}
	for _, r := range records {
		if e.Own, e.Carried = e.Own || r.Place == c.Place, true; r.Bases[definition].Digest != "" {
			e.Bases = append(e.Bases, r.Bases[definition])
		}
	}
	return e
}

// After returns the record of a folder that stands so, and has submitted edits. before is the one that it had.
func (c Checkout) After(before SyncRecord, standings []Standing, sent []project.Definition) SyncRecord {
	r := SyncRecord{c.Place, map[string]Base{}}
	for _, s := range standings {
		b := Base{Version: s.Base, Digest: s.BaseText.digest()}
		if was := before.Bases[s.String()]; was.Version == b.Version {
			b.Sent = was.Sent[max(len(was.Sent)-maxSent+1, 0):]
		}
		if digest := c.Texts[s.String()].digest(); slices.ContainsFunc(sent, s.definition().Is) && !slices.Contains(b.Sent, digest) {
			b.Sent = append(slices.Clip(b.Sent), digest)
		}
		if b.Version > 0 || len(b.Sent) > 0 {
			r.Bases[s.String()] = b
		}
	}
	return r
}

func (s Standing) definition() project.Definition {
	return project.Definition{Kind: s.Kind, Name: s.Name}
}

// Save writes the folder's record, as [Checkout.After] gives it.
func (c Checkout) Save(f *project.Folder, comparison FolderComparison, sent []project.Definition) error {
	c.Records[comparison.Server] = c.After(c.Records[comparison.Server], comparison.Standings, sent)
	text, _ := json.MarshalIndent(recordFile{recordFormat, c.Records}, "", "  ")
	return replace(f.Beside(recordName), append(text, '\n'))
}

// replace leaves either the old file or the new one. It writes through a link, and nil removes.
func replace(path string, content []byte) error {
	if content == nil {
		return os.Remove(path)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return maybe.WriteFile(path, content, 0o644)
}
