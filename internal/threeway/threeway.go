// Package threeway keeps a project's folder and a server in step.
//
// Each definition has a base: the version that the folder's text was made from. Whichever
// side differs from it has changed. Where the base is in doubt an earlier one is taken, which
// can make a conflict of what is none, but cannot make one side's change pass for the other's.
package threeway

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"example.com/eddy/internal/project"
)

// Text is a definition as it is compared. The zero Text is one that is not there.
type Text struct {
	Source string `json:"source,omitempty"`
	Rows   string `json:"rowsDigest,omitempty"`
}

func digestOf(text string) string {
	if text == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// TextOf returns a definition as it is compared.
func TextOf(d project.Definition) Text { return Text{d.Source, digestOf(d.Rows)} }

func (t Text) digest() string { return digestOf(t.Rows + " " + t.Source) }

// Past is one version of a definition. A history has them in order, from version 1.
type Past struct {
	Text
	Author    string
	FromFiles bool
}

// Base is what a folder's record says of one definition.
type Base struct {
	// Version is the one that it was last in step with. Digest tells it from another of that number, as after a restore.
	Version uint64 `json:"version"`
	Digest  string `json:"digest"`
	// Sent are the digests of texts that have been submitted since. One that has become a version is the base.
	Sent []string `json:"sent,omitempty"`
}

// Side says who has changed a definition.
type Side string

// The sides.
const (
	Neither Side = "neither"
	Folder  Side = "folder"
	Server  Side = "server"
	Both    Side = "both"
)

// Standing is how a folder's definition stands to the server's.
type Standing struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Changed Side   `json:"changed" enum:"neither,folder,server,both"`
	// Base and Latest are versions, either of which may be a deletion. 0 is before the first.
	Base       uint64 `json:"base"`
	Latest     uint64 `json:"latest"`
	BaseText   Text   `json:"baseText"`
	LatestText Text   `json:"latestText"`
	// Author made the latest version.
	Author string `json:"author,omitempty"`
	// File holds a table's latest rows, if they were asked for and can be written as its definition says.
	File *string `json:"file,omitempty"`
}

func (s Standing) String() string { return s.Kind + " " + s.Name }

// Evidence is what is known of where a folder's text has come from.
type Evidence struct {
	// Bases are the entries that its records have for the definition.
	Bases []Base
	// Own says that a record was written in this very folder, and Carried that one has come with a checkout or a copy.
	Own, Carried bool
	// Caller is who asks.
	Caller string
}

// Judge says how a folder's text stands to a history.
func Judge(history []Past, local Text, evidence Evidence) Standing {
	versions := append([]Past{{}}, history...)
	base, known := baseOf(versions, local, evidence.Bases)
	if !known && !evidence.Own && (local.Source != "" || base > 0) {
		base = guess(versions, base, local, evidence)
	}
	latest := versions[len(history)]
	s := Standing{Base: uint64(base), Latest: uint64(len(history)), BaseText: versions[base].Text, LatestText: latest.Text, Author: latest.Author}
	switch merged, ok := Merge(s.BaseText, local, s.LatestText); {
	case local == s.LatestText:
		s.Changed, s.Base, s.BaseText = Neither, s.Latest, s.LatestText
	case local == s.BaseText:
		s.Changed = Server
	case ok && merged == local:
		s.Changed, s.Base, s.BaseText = Folder, s.Latest, s.LatestText
	default:
		s.Changed = Both
	}
	return s
}

// baseOf returns the latest version that the records vouch for or, from there on, that the text is known to be.
func baseOf(versions []Past, local Text, bases []Base) (base int, known bool) {
	for _, b := range bases {
		if b.Version >= uint64(len(versions)) || versions[b.Version].digest() != b.Digest {
			continue
		}
		base = max(base, int(b.Version))
		for _, sent := range b.Sent { // Only the first version with that text is the folder's: a later one is somebody's way back.
			if i := slices.IndexFunc(versions[b.Version+1:], func(p Past) bool { return p.digest() == sent }); i >= 0 && versions[int(b.Version)+1+i].FromFiles {
				base = max(base, int(b.Version)+1+i)
			}
		}
	}
	for v := len(versions) - 1; v >= base; v-- {
		if versions[v].Text == local {
			return v, true
		}
	}
	return base, false
}

// guess is for a checkout, whose text follows the last that came from files, unless it shows that it has missed a version since floor.
func guess(versions []Past, floor int, local Text, evidence Evidence) int {
	last := floor
	for v := floor + 1; v < len(versions); v++ {
		if versions[v].FromFiles {
			last = v
		}
	}
	has := func(t Text, line string) bool { return line == t.Rows || strings.Contains("\n"+t.Source, "\n"+line) }
	lines := func(t Text) []string { return slices.AppendSeq([]string{t.Rows}, strings.Lines(t.Source)) }
	for v := floor + 1; v <= last; v++ {
		before, after := versions[v-1], versions[v]
		// A pipeline may edit again what it has itself applied. It may not be taken to know what others have.
		foreign := !after.FromFiles || evidence.Carried && after.Author != evidence.Caller
		undone := func(line string) bool {
			return line != "" && !has(after.Text, line) && !has(versions[last].Text, line) && has(local, line)
		}
		dropped := func(line string) bool {
			return line != "" && !has(before.Text, line) && has(versions[last].Text, line) && !has(local, line)
		}
		if slices.ContainsFunc(lines(before.Text), undone) || foreign && (before.Source != "" || v == last) && slices.ContainsFunc(lines(after.Text), dropped) {
			return v - 1
		}
	}
	return last
}

// Merge joins two changes of a text, unless they touch the same lines, or both the rows.
func Merge(base, a, b Text) (merged Text, ok bool) {
	if rows, ok := either(base.Rows, a.Rows, b.Rows); ok {
		merged.Rows = rows
	} else {
		return Text{}, false
	}
	if merged.Source, ok = either(base.Source, a.Source, b.Source); ok || base.Source == "" || a.Source == "" || b.Source == "" {
		return merged, ok && (merged.Source != "" || merged.Rows == "")
	}
	edits := udiff.Lines(base.Source, a.Source)
	for _, y := range udiff.Lines(base.Source, b.Source) {
		if slices.Contains(edits, y) {
			continue
		}
		// Lines that are put in at the edge of another edit have no sure place.
		if slices.ContainsFunc(udiff.Lines(base.Source, a.Source), func(x udiff.Edit) bool {
			return x.Start < y.End && y.Start < x.End || (x.Start == x.End || y.Start == y.End) && x.Start <= y.End && y.Start <= x.End
		}) {
			return Text{}, false
		}
		edits = append(edits, y)
	}
	source, err := udiff.Apply(base.Source, edits)
	return Text{source, merged.Rows}, err == nil
}

func either(base, a, b string) (changed string, ok bool) {
	if a == base {
		return b, true
	}
	return a, b == base || b == a
}
