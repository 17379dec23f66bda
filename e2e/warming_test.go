package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const warmedEvent = "kind: event\nname: Pay\nfields: {Card: string}\n"

// slowToWarm reads a field that the stored events were sent with, and were stored without.
const slowToWarm = `kind: event
name: Pay
fields: {Card: string, Fee: int}
---
kind: strategy
name: Fees
from: Pay
key: Card
steps:
  - {window: sliding, size: 1d, aggregate: {Total: sum(Fee)}}
emit: {fields: {Total: Total}}
`

type change struct {
	State string
}

func (s *server) change(id string) (c change) {
	s.t.Helper()
	s.get("/v1/changes/"+id, &c)
	return c
}

func TestAWarmingIsCancelledOrOutlivesAKill(t *testing.T) {
	t.Parallel()
	const bodies, each = 2, 100_000
	project, data := file(t, "p.yaml", warmedEvent), filepath.Join(t.TempDir(), "data")
	s := serve(t, project, data)
	for range bodies {
		s.post("Pay", "Card,Fee\n"+strings.Repeat("a,2\n", each))
	}
	must(t, os.WriteFile(project, []byte(slowToWarm), 0o600))
	// A warming may be over before it is caught. It is then undone, and tried again.
	catch := func(interrupt func(id string) bool) (id string) {
		for range 20 {
			var latest struct{ Changes []struct{ ID, State string } }
			s.get("/v1/changes?limit=1", &latest)
			before := latest.Changes[0].ID
			applying := s.client("apply", project, "-m", "fees")
			eventually(t, "the change", func() bool { s.get("/v1/changes?limit=1", &latest); return latest.Changes[0].ID != before })
			if id = latest.Changes[0].ID; latest.Changes[0].State == "warming" && interrupt(id) {
				_ = applying.cmd.Process.Kill() // It may have ended.
				return id
			}
			applying.ends(0)
			must(t, os.WriteFile(project, []byte(warmedEvent), 0o600))
			s.client("apply", project, "-m", "again").ends(0)
			must(t, os.WriteFile(project, []byte(slowToWarm), 0o600))
		}
		t.Fatal("no warming was caught")
		return ""
	}
	id := catch(func(id string) bool {
		status, _, _ := s.try(http.MethodPost, "/v1/changes/"+id+"/cancel", "")
		return status == http.StatusOK
	})
	wantText(t, s.client("changes", id).ends(0).stdout.String(), "was cancelled by admin")
	wantEqual(t, "the strategies", s.stat("strategies"), "{}")

	id = catch(func(string) bool { s.kill(); return true })
	s = serve(t, project, data) // Its folder has the edits too.
	eventually(t, "the end of the warming", func() bool { return s.change(id).State != "warming" })
	wantEqual(t, "the state", s.change(id).State, "applied")
	wantText(t, s.client("history", "strategy", "Fees").ends(0).stdout.String(), "admin: fees")
	wantText(t, s.call(http.MethodPost, "/v1/streams/Pay?wait=true", `{"Card":"a","Fee":1}`), fmt.Sprintf(`"Total":%d`, 2*bodies*each+1))
	s.stop()
}
