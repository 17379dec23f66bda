// Package suggest finds what a misspelt name was meant to be.
package suggest

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxListed is how many names a message lists before it stops being a help.
const maxListed = 12

// maxNameRunes is how much of an unknown name is shown, and compared with the known ones.
const maxNameRunes = 100

// Closest returns the known name that is a few slips away from name, or "".
func Closest(name string, known []string) string {
	best, bestDistance := "", min(len(name)+2, 10)/3
	if len(name) >= 4 {
		bestDistance = max(bestDistance, 2) // Two letters swapped.
	}
	bestDistance++
	name = strings.ToLower(name)
	for _, candidate := range known {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, lower)
		if strings.HasSuffix(lower, ":"+name) {
			distance = 1 // The prefix was left out.
		}
		if distance < bestDistance && distance < len(name) {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// Fix says what to write instead of name: the closest known name, or else the choices.
func Fix(name string, known []string) string {
	if closest := Closest(name, known); closest != "" {
		return fmt.Sprintf("did you mean %s?", closest)
	}
	switch {
	case len(known) == 0:
		return ""
	case len(known) > maxListed:
		return fmt.Sprintf("use one of %s and %d more", strings.Join(known[:maxListed], ", "), len(known)-maxListed)
	}
	return "use one of " + strings.Join(known, ", ")
}

// Unknown says that there is no such thing, and what to write instead: as [Fix] does or, if none is known, otherwise.
func Unknown(kind, name string, known []string, otherwise string) string {
	name = fmt.Sprintf("%.*s", maxNameRunes, name)
	text := fmt.Sprintf("there is no %s %q", kind, name)
	if fix := cmp.Or(Fix(name, known), otherwise); fix != "" {
		return text + ": " + fix
	}
	return text
}
