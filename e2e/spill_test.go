package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

type transfer struct {
	id, account, amount int
	at                  time.Time
}

// memo makes rows wide, so that fewer of them outgrow the sorter's memory.
var memo = strings.Repeat("rent ", 40)

func writeTransfers(t *testing.T, transfers []transfer) string {
	var text strings.Builder
	for _, x := range transfers {
		fmt.Fprintf(&text, `{"ID":%d,"Account":%d,"Amount":%d,"Time":%d,"Memo":%q}`+"\n", x.id, x.account, x.amount, x.at.Unix(), memo)
	}
	path := filepath.Join(t.TempDir(), "transfers.jsonl")
	must(t, os.WriteFile(path, []byte(text.String()), 0o644))
	return path
}

func TestLargeShuffledInput(t *testing.T) {
	t.Parallel()
	const rows, accounts, instants = 150_000, 300, 20_000 // Most rows are tied with others, far away in the file.
	random := rand.New(rand.NewPCG(1, 2))
	transfers := make([]transfer, rows)
	for i := range transfers {
		at := time.Date(2026, time.March, 1, 0, random.IntN(instants), 0, 0, time.UTC)
		transfers[i] = transfer{i, random.IntN(accounts), random.IntN(1000), at}
	}
	shuffled := writeTransfers(t, transfers)
	slices.SortStableFunc(transfers, func(a, b transfer) int { return a.at.Compare(b.at) })
	sorted := writeTransfers(t, transfers)

	const project = "e2e/testdata/transfers.yaml"
	run := func(t *testing.T, file, cores string) string {
		temp := t.TempDir()
		cmd := eddy(t, "run", project, file, "--temp", temp)
		cmd.Env = append(os.Environ(), "GOMAXPROCS="+cores)
		out, summary := succeed(t, cmd)
		wantText(t, summary, "150,000 rows = 150,000 accepted")
		if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
			t.Errorf("the temporary folder holds %v (%v)", left, err)
		}
		return out
	}
	reference := run(t, sorted, "1")

	t.Run("the sorted twin gives the running totals", func(t *testing.T) {
		var want, got strings.Builder
		balances := map[int]int{}
		for _, x := range transfers {
			balances[x.account] += x.amount
			fmt.Fprintf(&want, `{"eventType":"Balance","time":%q,"data":{"ID":%d,"Balance":%d,"Memo":%q}}`+"\n",
				x.at.Format(time.RFC3339), x.id, balances[x.account], memo)
		}
		for line := range strings.Lines(reference) {
			if !strings.HasPrefix(line, `{"eventType":"Hourly"`) {
				got.WriteString(line)
			}
		}
		sameLines(t, got.String(), want.String())
		wantText(t, reference, `{"eventType":"Hourly"`)
	})
	for _, cores := range []string{"1", "2", "8"} {
		t.Run("GOMAXPROCS="+cores, func(t *testing.T) { sameLines(t, run(t, shuffled, cores), reference) })
	}
	t.Run("it needs the disk, and says so when it has none", func(t *testing.T) {
		missing := filepath.Join(t.TempDir(), "missing")
		cmd := eddy(t, "run", project, shuffled, "--temp", missing)
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != 1 || strings.Contains(string(out), "eventType") {
			t.Errorf("got %v, want status 1 and no results", cmd.ProcessState)
		}
		wantText(t, string(out), missing)
	})
}

// sameLines reports the first line that differs.
func sameLines(t *testing.T, got, want string) {
	t.Helper()
	// Only the last piece lacks a line end, so two texts that differ do so within the shorter.
	gotLines, wantLines := strings.SplitAfter(got, "\n"), strings.SplitAfter(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("line %d is\n%q\nwant\n%q", i+1, gotLines[i], wantLines[i])
		}
	}
}
