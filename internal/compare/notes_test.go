package compare

import (
	"slices"
	"testing"
)

func TestNotesAreJoined(t *testing.T) {
	got := JoinNotes([][]string{
		{"no agent runs", "Over5 has failed on 1 event", "retention has removed 3 of 20 Payment events: from 2026-01-01T10:00:00Z on"},
		nil,
		{"Over6 has failed on 2 events", "Over5 has failed on 1,200 events", "no agent runs", "1 Swipe event came"},
		{"retention has removed 1 of 1 Payment events: from 2026-01-01T10:00:00.5Z on", "999 Swipe events came", "4 Tick events came"},
	})
	want := []string{
		"no agent runs", "Over5 has failed on 1,201 events", "retention has removed 4 of 21 Payment events: from 2026-01-01T10:00:00.5Z on",
		"Over6 has failed on 2 events", "1,000 Swipe events came", "4 Tick events came",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
