package threeway

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/eddy/internal/project"
)

// Edits returns what applying a folder's definitions changes, as for [project.Edit]. With force,
// the folder wins a conflict. What only the server has changed is never among them.
func Edits(local []project.Definition, standings []Standing, force bool) (edits []project.Definition, err error) {
	var conflicts []string
	shared, deletes := false, false
	for _, s := range standings {
		d := s.definition()
		if i := slices.IndexFunc(local, d.Is); i >= 0 {
			d, shared = local[i], shared || s.LatestText.Source != ""
		}
		if s.Changed == Both && !force {
			conflicts = append(conflicts, fmt.Sprintf("%s (version %d, by %s)", s, s.Latest, s.Author))
		} else if s.Changed == Both || s.Changed == Folder {
			edits = append(edits, d)
		}
		deletes = deletes || d.Source == "" && (s.Changed == Both || s.Changed == Folder)
	}
	switch {
	case deletes && !shared && !force:
		return nil, errors.New("the folder has none of the server's definitions, and would delete them: see that it is the right one, and if so run `eddy apply --force`")
	case conflicts != nil:
		return nil, fmt.Errorf("both the folder and the server have changed %s: run `eddy pull` to join the changes, or `eddy apply --force` to overwrite the server's", strings.Join(conflicts, ", "))
	}
	return edits, nil
}

// Outcome is what a pull does about one definition that the server has changed.
type Outcome struct {
	Definition, Path string
	// Action is added, updated, merged or removed, or "" if it is refused for a Reason.
	Action, Reason string
}

// Pull writes what the server has changed into a folder, and moves the standings' bases to match. With force,
// the server wins a conflict. Each file is replaced whole, and none before the content of all is ready.
func Pull(f *project.Folder, c Checkout, standings []Standing, force, dryRun bool) (outcomes []Outcome, err error) {
	var paths []string
	edits, contents := map[string][]project.Definition{}, map[string][]byte{}
	for i, s := range standings {
		if s.Changed != Server && s.Changed != Both {
			continue
		}
		local, d := c.Texts[s.String()], s.definition()
		text, merged := Merge(s.BaseText, local, s.LatestText)
		if !merged {
			text = s.LatestText
		}
		d.Source = text.Source
		o := Outcome{Definition: s.String(), Path: f.PathOf(d, paths)}
		if !merged && !force {
			o.Reason = fmt.Sprintf("you and %s have changed it in the same place. See `eddy history %s`; `eddy pull --force` takes the server's, and `eddy apply --force` keeps yours", s.Author, s)
		} else if text.Rows != "" {
			o.Reason = pullRows(f, d, o.Path, text.Rows, s, force, contents)
		}
		if o.Reason == "" {
			o.Action, edits[o.Path], paths = actionOf(local, text, s.LatestText), append(edits[o.Path], d), append(paths, o.Path)
			standings[i].Base, standings[i].BaseText = s.Latest, s.LatestText
		}
		outcomes = append(outcomes, o)
	}
	var order []string
	for path := range contents { // Rows come before the tables that need them.
		order = append(order, path)
	}
	for path, definitions := range edits {
		if contents[path], err = f.Rewritten(path, definitions); err != nil {
			return nil, err
		}
		order = append(order, path)
	}
	for i := 0; i < len(order) && err == nil && !dryRun; i++ {
		err = replace(order[i], contents[order[i]])
	}
	return outcomes, err
}

func actionOf(local, pulled, latest Text) string {
	switch {
	case pulled != latest:
		return "merged"
	case pulled.Source == "":
		return "removed"
	case local.Source == "":
		return "added"
	}
	return "updated"
}

// pullRows sees that a table's file will have the rows with that digest, or says why not.
// A file that is there may hold columns that the table does not read, so only force replaces it.
func pullRows(f *project.Folder, d project.Definition, standsIn, digest string, s Standing, force bool, contents map[string][]byte) (reason string) {
	path, rows, writable := f.RowsPath(d, standsIn)
	there, err := os.ReadFile(path)
	switch {
	case digestOf(rows) == digest:
	case !writable || s.File == nil || digest != s.LatestText.Rows:
		return fmt.Sprintf("the server has rows that Eddy cannot write to %s: fetch that file from whoever applied it", path)
	case err == nil && string(there) != *s.File && !force:
		return fmt.Sprintf("the server has other rows than %s: fetch that file from %s, or let `eddy pull --force` replace it", path, s.Author)
	default:
		contents[path] = append([]byte{}, *s.File...)
	}
	return ""
}
