package httpapi

import (
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/strategy"
)

// Turn is one event, or one deadline, going through a strategy's steps.
type Turn struct {
	Strategy string     `json:"strategy"`
	EventID  string     `json:"eventId,omitempty" doc:"The turn of a deadline has none."`
	Time     string     `json:"time" format:"date-time"`
	Key      string     `json:"key,omitempty"`
	Steps    []TurnStep `json:"steps" doc:"An entry for each row that left a step, and each that ended there, in order. A path comes twice if two rows took it."`
}

// TurnStep is what one step did with one row.
type TurnStep struct {
	Place
	Outcome    string        `json:"outcome" enum:"passed,stopped,held,late,failed,suppressed,emitted"`
	Late       bool          `json:"late,omitempty" doc:"The row was late, whether or not it went on."`
	Message    string        `json:"message,omitempty"`
	Row        Object        `json:"row,omitzero" doc:"The row that left or, if none did, the one that came."`
	Expression string        `json:"expression,omitempty" doc:"A filter's."`
	Values     Object        `json:"values,omitzero" doc:"The fields that the filter reads."`
	Window     *WindowExtent `json:"window,omitempty"`
	Lookup     *LookedUp     `json:"lookup,omitempty"`
	Events     []Member      `json:"events,omitempty" doc:"The rows in the window, the join's partner or the pattern's rows, oldest first. Past the limit, the oldest are left out."`
	Total      int           `json:"total,omitempty" doc:"How many such rows there are."`
}

// WindowExtent is what a window, or a pattern's attempt, covers.
type WindowExtent struct {
	Kind  string `json:"kind" enum:"sliding,landmark,tumbling,hopping,session,pattern"`
	Size  string `json:"size,omitempty" doc:"Such as 7d or 3 events. A session's is its gap."`
	Start string `json:"start,omitempty" format:"date-time" doc:"A sliding window holds its end and not its start; any other, its start and not its end."`
	End   string `json:"end,omitempty" format:"date-time"`
}

// LookedUp is a lookup's question and answer.
type LookedUp struct {
	Table string `json:"table"`
	Key   Object `json:"key"`
	Row   Object `json:"row,omitzero" doc:"As it stood. There is none after a miss."`
}

// Member is a row that a step has kept.
type Member struct {
	EventID string `json:"eventId,omitempty" doc:"A window's summary has none."`
	Time    string `json:"time" format:"date-time"`
	Stage   string `json:"stage,omitempty" doc:"Of a pattern."`
	Values  Object `json:"values" doc:"The fields that the step reads."`
}

func (v view) turn(t *strategy.Turn) Turn {
	turn := Turn{Strategy: t.Strategy.Name, EventID: v.eventID(t.Cause), Time: timeText(t.Time), Steps: each(t.Visits, v.visit)}
	if !t.Key.IsNull() {
		if turn.Key = t.Key.String(); v.masked && t.Strategy.SensitiveKey() {
			turn.Key = event.Mask
		}
	}
	return turn
}

func (v view) visit(visit strategy.Visit) TurnStep {
	s := TurnStep{
		Place: Place{visit.Path, visit.Kind, visit.Label}, Outcome: string(visit.Result), Late: visit.Late, Message: visit.Message,
		Row: v.tracedRow(visit.Row), Expression: visit.Expression, Values: v.tracedRow(visit.Reads), Total: visit.Total,
	}
	s.Expression, s.Message = v.expression(s.Expression), v.quoting(s.Message, visit)
	if visit.Result == strategy.HasFailed {
		s.Message = v.ownError(s.Message)
	}
	if w := visit.Window; w != nil {
		if s.Window = (&WindowExtent{Kind: w.Kind, Size: w.Size}); w.Bounds != nil {
			s.Window.Start, s.Window.End = timeText(w.Bounds.Start), timeText(w.Bounds.End)
		}
	}
	if l := visit.Lookup; l != nil {
		s.Lookup = &LookedUp{l.Table, v.tracedRow(l.Key), v.tracedRow(l.Row)}
	}
	for _, m := range visit.Members {
		s.Events = append(s.Events, Member{v.eventID(m.EventID), timeText(m.Time), m.Stage, v.tracedRow(m.Row)})
	}
	return s
}

// quoting masks a filter in a message that repeats it, as it is masked in the strategy's text.
func (v view) quoting(message string, visit strategy.Visit) string {
	if visit.Expression == "" {
		return message
	}
	return strings.ReplaceAll(message, visit.Expression, v.expression(visit.Expression))
}

func (v view) tracedRow(row strategy.Row) Object {
	if len(row.Values) < len(row.Fields) || row.Fields == nil {
		return Object{}
	}
	if v.masked {
		row.Values = row.Fields.Masked(row.Values)
	}
	return Object{codec.NewEncoder(row.Fields).AppendJSON(nil, row.Values)}
}
