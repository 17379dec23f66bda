//go:build unix

package e2e

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// patience ends a program that never shows the awaited text. No passing run waits for it.
const patience = time.Minute

func TestProgressOnATerminal(t *testing.T) {
	t.Parallel()
	terminal, device, err := pty.Open()
	must(t, err)
	defer terminal.Close()
	cmd := eddy(t, "run", "examples/windows", "-", "--only", "Tumbling", "--format", "csv")
	cmd.Stdout, cmd.Stderr = device, device
	input, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	must(t, device.Close())
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })

	var shown strings.Builder
	for !strings.Contains(shown.String(), "Reading: 0 rows") {
		if _, err := io.CopyN(&shown, terminal, 1); err != nil {
			t.Fatalf("no progress was shown while the input was open (%v): %q", err, shown.String())
		}
	}
	_, err = fmt.Fprint(input, "Card,Amount,Time\nblue,1,2026-03-01\nblue,lots,2026-03-02\nblue,2,2026-03-03\nblue,4,2026-03-04\n")
	must(t, err)
	must(t, input.Close())
	_, _ = io.Copy(&shown, terminal) // A terminal whose program has ended gives an error in place of the end.
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("got %v, want status 3", err)
	}

	screen := render(shown.String())
	for _, start := range []string{"stdin:3: rejected: ", "eventType,time,", "Tumbling,2026-03-04T00:00:00Z,blue,3,7\n", "stdin (Swipe): 4 rows = "} {
		wantText(t, "\n"+screen, "\n"+start)
	}
	if strings.Contains(screen, "Reading") || strings.Contains(screen, "Running") {
		t.Errorf("progress was left on the screen:\n%s", screen)
	}
}

// render returns what stays on a screen, where text after a carriage return overwrites its line.
func render(output string) string {
	var screen strings.Builder
	for line := range strings.SplitSeq(output, "\n") {
		visible := ""
		for text := range strings.SplitSeq(line, "\r") {
			visible = text + visible[min(len(text), len(visible)):]
		}
		screen.WriteString(strings.TrimRight(visible, " ") + "\n")
	}
	return screen.String()
}
