package registry

import (
	"errors"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
)

// Diff returns a unified diff, or "" for equal texts.
func Diff(name, before, after string) string { return udiff.Unified(name, name, before, after) }

// maxRowsDiffBytes is how much is shown of what changes in a table's file.
const maxRowsDiffBytes = 256 << 10

func rowsDiff(before, after project.Definition) string {
	if before.Rows == after.Rows || after.Source == "" {
		return ""
	}
	diff := Diff("rows of "+after.Name, strings.TrimLeft(before.Rows, "\n"), strings.TrimLeft(after.Rows, "\n"))
	if len(diff) <= maxRowsDiffBytes {
		return diff
	}
	cut := strings.LastIndex(diff[:maxRowsDiffBytes], "\n") + 1
	return fmt.Sprintf("%s\\ %d more lines are not shown\n", diff[:cut], strings.Count(diff[cut:], "\n"))
}

// Describe says in a sentence what a change does to a strategy's state.
func Describe(e node.Effect) string {
	steps := func(numbers []int) string {
		list := strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ")
		if len(numbers) > 1 {
			return "steps " + list
		}
		return "step " + list
	}
	var parts []string
	if len(e.KeptSteps) > 0 {
		parts = append(parts, "keeps the state of "+steps(e.KeptSteps))
	}
	if len(e.WarmedSteps) > 0 {
		parts = append(parts, "warms "+steps(e.WarmedSteps)+" from the journal")
	}
	text := strings.Join(parts, " and ")
	switch {
	case e.Fate == node.Dropped:
		text = "loses its state"
	case text == "":
		text = "has no windows, joins or patterns to keep or warm"
	case e.PartialFrom != 0:
		text += fmt.Sprintf(", in part: the events before %s are no longer stored", e.PartialFrom)
	}
	return e.Strategy + " " + text
}

// Summary puts an error in one line, which repeats no line of a definition.
func Summary(err error) string {
	mistakes, are := errors.AsType[project.Diagnostics](err)
	if !are || len(mistakes) == 0 {
		return err.Error()
	}
	first := mistakes[0].Pos.String() + ": " + mistakes[0].Message
	if len(mistakes) > 1 {
		return fmt.Sprintf("%s (and %d more)", first, len(mistakes)-1)
	}
	return first
}
