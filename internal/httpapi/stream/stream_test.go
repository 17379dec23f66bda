package stream

import (
	"slices"
	"testing"

	"example.com/eddy/event"
)

func TestFormsAreOfferedValuesUnlessTheyAreSensitive(t *testing.T) {
	low, high := event.StringValue("low"), event.StringValue("high")
	open := event.Field{Name: "Risk", Type: event.Type{Kind: event.KindString}, Default: low, Values: []event.Value{low, high}}
	hidden := open
	hidden.Sensitive = true
	fields := FieldsOf(event.Schema{open, hidden})
	if got := fields[0]; got.Default != "low" || !slices.Equal(got.Values, []string{"low", "high"}) {
		t.Errorf("got %+v", got)
	}
	if got := fields[1]; got.Default != "" || got.Values != nil {
		t.Errorf("a sensitive field gave %+v", got)
	}
}
