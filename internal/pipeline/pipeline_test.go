package pipeline_test

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"testing"

	"example.com/eddy/internal/pipeline"
)

const never = -1

var errTake, errCommit = errors.New("cannot take"), errors.New("cannot commit")

// squares has no lock of its own, so the race detector checks that takes and commits each come one at a time.
type squares struct {
	pieces, badTake, badCommit int
	taken                      int
	committed                  []int
	work                       func(piece int)
}

type job struct {
	*squares
	piece, square int
}

func (j *job) Take() error {
	switch j.taken {
	case j.pieces:
		return io.EOF
	case j.badTake:
		return errTake
	}
	j.piece = j.taken
	j.taken++
	return nil
}

func (j *job) Work() {
	j.work(j.piece)
	j.square = j.piece * j.piece
}

func (j *job) Commit() error {
	if j.piece == j.badCommit {
		return errCommit
	}
	j.committed = append(j.committed, j.square)
	return nil
}

func (s *squares) check(t *testing.T, wantErr error, wantPieces int) {
	t.Helper()
	if err := pipeline.Run(func() pipeline.Job { return &job{squares: s} }); !errors.Is(err, wantErr) {
		t.Errorf("got the error %v, want %v", err, wantErr)
	}
	var want []int
	for piece := range wantPieces {
		want = append(want, piece*piece)
	}
	if !slices.Equal(s.committed, want) {
		t.Errorf("committed %v, want %v", s.committed, want)
	}
}

func TestCommitsUpToTheFirstError(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for name, c := range map[string]struct {
		pieces, badTake, badCommit int
		err                        error
		committed                  int
	}{
		"no work":                          {0, never, never, nil, 0},
		"no error":                         {500, never, never, nil, 500},
		"the first take fails":             {500, 0, never, errTake, 0},
		"a take fails":                     {500, 77, never, errTake, 77},
		"a commit fails":                   {500, never, 33, errCommit, 33},
		"the last commit fails":            {500, never, 499, errCommit, 499},
		"a commit fails before a bad take": {500, 34, 33, errCommit, 33},
	} {
		t.Run(name, func(t *testing.T) {
			for _, cores := range []int{1, 2, 8} {
				runtime.GOMAXPROCS(cores)
				s := &squares{pieces: c.pieces, badTake: c.badTake, badCommit: c.badCommit, work: func(piece int) {
					for range piece % 5 {
						runtime.Gosched()
					}
				}}
				if s.check(t, c.err, c.committed); s.taken > c.committed+cores+1 {
					t.Errorf("%d cores took %d pieces, and committed only %d", cores, s.taken, c.committed)
				}
			}
		})
	}
}

func TestKeepsOrderWhenLaterWorkEndsFirst(t *testing.T) {
	overtaken := make([]chan struct{}, 1000)
	for i := range overtaken {
		overtaken[i] = make(chan struct{})
	}
	s := &squares{pieces: 100, badTake: never, badCommit: never, work: func(piece int) {
		if piece%2 == 0 {
			<-overtaken[piece/2]
		} else {
			close(overtaken[piece/2])
		}
	}}
	s.check(t, nil, 100)
}
