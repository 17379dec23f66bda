package strategy

import (
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/project"
)

// Where every row leaves the secondary at once, and no row leaves the primary
// later, a row's partner is always its own. Such a join keeps nothing, so it
// also lets a silent key be freed.

// keepsNothing reports whether a join is such a one.
func keepsNothing(j *project.Join) bool {
	return j.Keep == project.Size{} && inStep(j.Secondary, true) && inStep(j.Primary, false)
}

// inStep reports whether steps give their rows in the turn of the row that they take; with every, one for each.
func inStep(steps []project.Step, every bool) bool {
	return !slices.ContainsFunc(steps, func(s project.Step) bool {
		adds := s.Let != nil || s.Lookup != nil || s.Window != nil && (s.Window.Kind.Value == "sliding" || s.Window.Kind.Value == "landmark")
		return !adds && (every || s.Filter == nil)
	})
}

type (
	// stateless hides that a step could keep state.
	stateless       struct{ step }
	ownSecondaryEnd struct{ *joinStep }
	ownPrimaryEnd   struct{ *joinStep }
)

func (j ownSecondaryEnd) push() {
	j.partnerMatch.update(&j.s.env)
	j.take.update(&j.s.env)
	j.failed()
}

func (j ownPrimaryEnd) push() {
	if j.unsound {
		return
	}
	j.ownMatch.update(&j.s.env)
	switch taken := j.s.env.Row[j.takeSlot:][:len(j.take.values)]; {
	case slices.EqualFunc(j.ownMatch.values, j.partnerMatch.values, event.Value.Equal):
		copy(taken, j.take.values)
	case j.optional:
		clear(taken)
	default:
		return
	}
	j.onward()
}
