package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/partition"
)

// A post is a member without Kafka, whose roster a test writes. Its partitions answer a body with itself.
type post struct {
	*Member
	server                        *httptest.Server
	requests, connections, served atomic.Int32
	// before, if not nil, is called for each request, and reports whether to serve it.
	before func(http.ResponseWriter, *http.Request) bool
}

const postPartitions = 4

func newPost(t testing.TB, id string) *post {
	m := &Member{id: id, key: newKey("a secret", DefaultName, 1), peers: newTransport(nil)}
	m.Partitions, m.Log, m.limits = postPartitions, slog.New(slog.DiscardHandler), defaultLimits
	m.limits.ownerWait = time.Minute
	m.standing.Store(&standing{roster: m.noRoster(), owners: make([]Owner, m.Partitions), changed: make(chan struct{})})
	m.stopping, m.draining = t.Context(), t.Context()
	p := &post{Member: m}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.requests.Add(1); p.before == nil || p.before(w, r) {
			m.ServeHTTP(w, r)
		}
	}))
	p.server.Config.ConnState = func(_ net.Conn, state http.ConnState) { p.connections.Add(int32(point(state == http.StateNew))) }
	p.server.Start()
	m.URL = p.server.URL
	t.Cleanup(p.server.Close)
	return p
}

var rawBytes = mesh.Codec[[]byte]{Encode: func(b []byte) ([]byte, error) { return b, nil }, Decode: func(b []byte) ([]byte, error) { return b, nil }}

func (p *post) echo(own int) (*mesh.Mesh, *mesh.Call[[]byte, []byte]) {
	m := mesh.New(partition.Place{Own: own, Others: postPartitions - 1}, p.Member)
	return m, mesh.DefineWith(m, "echo", rawBytes, rawBytes, func(_ context.Context, body []byte) ([]byte, error) {
		p.served.Add(1)
		return body, nil
	})
}

func (p *post) runs(partitions ...int) {
	p.update(func(s *standing) {
		for _, own := range partitions {
			m, _ := p.echo(own)
			s.owners[own] = &notebook{mesh: m}
		}
	})
}

// hears gives it a roster with these owners, by partition.
func (p *post) hears(owners ...*post) {
	p.update(func(s *standing) {
		s.roster = p.noRoster()
		for number, owner := range owners {
			s.roster.Members = append(s.roster.Members, peer{owner.id, owner.URL})
			s.roster.Partitions[number].Owner = owner.id
		}
	})
}

// send gives the first partitions a body each, and returns what is wrong with their answers.
func (p *post) send(ctx context.Context, bodies ...[]byte) error {
	_, call := p.echo(-1)
	ins := map[int][]byte{}
	for number, body := range bodies {
		ins[number] = slices.Clip(body)
	}
	var errs []error
	for number, result := range call.Each(ctx, ins) {
		if errs = append(errs, result.Err); result.Err == nil && !bytes.Equal(result.Out, ins[number]) {
			errs = append(errs, fmt.Errorf("partition %d has answered %.20q", number, result.Out))
		}
	}
	return errors.Join(errs...)
}

// start is send in the background.
func (p *post) start(ctx context.Context, bodies ...[]byte) <-chan error {
	done := make(chan error, 1)
	go func() { done <- p.send(ctx, bodies...) }()
	return done
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got the error %v, want %q", err, want)
	}
}

func TestANodeGetsOneRequestForAllItsPartitionsOnOneConnection(t *testing.T) {
	here, there := newPost(t, "here"), newPost(t, "there")
	here.hears(there, there, there, here)
	here.runs(3)
	there.runs(0, 1, 2)
	for _, size := range []int{0, 1, 1 << 20, 100} {
		must(t, here.send(t.Context(), noise(size), nil, noise(2*size), []byte("near")))
	}
	if there.requests.Load() != 4 || there.connections.Load() != 1 || there.served.Load() != 12 || here.requests.Load() != 0 {
		t.Errorf("%d requests on %d connections have served %d bodies", there.requests.Load(), there.connections.Load(), there.served.Load())
	}
}

func TestBodiesAreSplitAtTheLimitAndOneBeyondItIsRefused(t *testing.T) {
	here, there := newPost(t, "here"), newPost(t, "there")
	here.limits.maxCallBytes, there.limits.maxCallBytes = 100, 100
	here.hears(there, there, there)
	there.runs(0, 1, 2)
	must(t, here.send(t.Context(), noise(60), noise(70), noise(99)))
	wantError(t, here.send(t.Context(), noise(101)), "101 bytes cannot cross")
	wantError(t, here.send(t.Context(), noise(100)), "101 bytes cannot cross") // An answer has one more.
	here.limits.maxCallBytes = 1000
	wantError(t, here.send(t.Context(), noise(60), noise(60)), "400 Bad Request")
}

func TestABodyThatWasNotDeliveredFollowsItsPartition(t *testing.T) {
	here, left, dead, heir := newPost(t, "here"), newPost(t, "left"), newPost(t, "dead"), newPost(t, "heir")
	dead.server.Close()
	here.hears(left, left, dead)
	left.runs(0)
	done := here.start(t.Context(), []byte("stays"), []byte("comes here"), []byte("goes on"), []byte("has no owner"))
	eventually(t, "some tries", func() bool { return left.requests.Load() > 2 })
	heir.hears(left, here, heir, heir)
	here.hears(left, here, heir, heir)
	here.runs(1)
	eventually(t, "a call to the heir", func() bool { return heir.requests.Load() > 0 })
	heir.runs(2, 3)
	must(t, <-done)
	if left.served.Load() != 1 || here.served.Load() != 1 || heir.served.Load() != 2 {
		t.Error("they have served", left.served.Load(), here.served.Load(), heir.served.Load())
	}
}

func TestACallGivesUpOnAPartitionWithoutAnOwner(t *testing.T) {
	here, there := newPost(t, "here"), newPost(t, "there")
	here.limits.ownerWait = 30 * time.Millisecond
	wantError(t, here.send(t.Context(), nil), errNoOwner.Error())
	here.hears(there)
	there.hears(there)
	wantError(t, here.send(t.Context(), nil), errNoOwner.Error())
}

func TestABodyThatMayHaveBeenDeliveredIsNotSentAgain(t *testing.T) {
	here, there := newPost(t, "here"), newPost(t, "there")
	there.before = func(_ http.ResponseWriter, r *http.Request) bool {
		if there.requests.Load() == 2 { // On a connection that has been used, where the transport would try a GET again.
			there.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		return true
	}
	here.hears(there)
	there.runs(0)
	must(t, here.send(t.Context(), []byte("first")))
	wantError(t, here.send(t.Context(), []byte("once")), "does not answer")
	if there.served.Load() != 2 {
		t.Error("it has served", there.served.Load())
	}
}

func TestACallToAFrozenNodeEndsWhenThatLeavesTheRoster(t *testing.T) {
	here, frozen := newPost(t, "here"), newPost(t, "frozen")
	frozen.before = func(http.ResponseWriter, *http.Request) bool { <-t.Context().Done(); return false }
	here.hears(frozen)
	done := here.start(t.Context(), []byte("once"))
	eventually(t, "the call", func() bool { return frozen.requests.Load() == 1 })
	here.hears(here)
	here.runs(0)
	if wantError(t, <-done, errGone.Error()); here.served.Load() != 0 {
		t.Error("it has been sent again")
	}
}

func TestOnlyABodyThatAMemberHasSignedIsServed(t *testing.T) {
	p := newPost(t, "there")
	p.runs(0)
	request := func(k key, body string) *http.Request {
		r, err := k.meshRequest(t.Context(), "here", p.URL, []frame{{callFrame, 0, []byte("echo")}, {bodyFrame, 0, []byte(body)}})
		must(t, err)
		return r
	}
	otherBody, otherDigest, stranger := request(p.key, "right"), request(p.key, "right"), request(newKey("another secret", DefaultName, 1), "right")
	otherBody.Body = request(p.key, "wrong").Body
	otherDigest.Body = request(p.key, "wrong").Body
	otherDigest.Header.Set(digestHeader, request(p.key, "wrong").Header.Get(digestHeader))
	for r, want := range map[*http.Request]string{
		otherBody: "not the one that was signed", otherDigest: "not signed by a node", stranger: "not signed by a node", request(p.key, "right"): "right",
	} {
		w := httptest.NewRecorder()
		if p.ServeHTTP(w, r); !strings.Contains(w.Body.String(), want) {
			t.Errorf("got %q, want %q", w.Body, want)
		}
	}
	if p.served.Load() != 1 {
		t.Error("it has served", p.served.Load())
	}
}

func FuzzFrames(f *testing.F) {
	f.Add(append(frame{bodyFrame, 3, []byte("abc")}.head(), "abc"...))
	f.Fuzz(func(t *testing.T, text []byte) {
		var again []byte
		r := bytes.NewReader(text)
		one, err := readFrame(r, 100)
		for ; err == nil; one, err = readFrame(r, 100) {
			again = slices.Concat(again, one.head(), one.body)
		}
		if !bytes.HasPrefix(text, again) || errors.Is(err, io.EOF) != (len(again) == len(text)) {
			t.Fatalf("%q has been read as %q, and then %v", text, again, err)
		}
	})
}

func BenchmarkSend(b *testing.B) {
	for _, size := range []int{16, 64 << 10, 8 << 20} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			here, there := newPost(b, "here"), newPost(b, "there")
			here.hears(there, there, there, there)
			there.update(func(s *standing) {
				for own := range s.owners {
					m := mesh.New(partition.Place{Own: own, Others: postPartitions - 1}, nil)
					mesh.DefineWith(m, "take", rawBytes, rawBytes, func(context.Context, []byte) ([]byte, error) { return nil, nil })
					s.owners[own] = &notebook{mesh: m}
				}
			})
			body := noise(size)
			b.SetBytes(int64(postPartitions * size))
			b.ReportAllocs()
			for b.Loop() {
				if err := here.Send(b.Context(), "take", map[int][]byte{0: body, 1: body, 2: body, 3: body})[0].Err; err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
