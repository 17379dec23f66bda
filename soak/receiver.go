package main

import (
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

// The receiver is down for outage at the end of each outageEvery, which outlasts the agents' retries.
const outage, outageEvery = 15 * time.Second, 2 * time.Minute

// receiver takes webhooks badly, until it is mended.
type receiver struct {
	*httptest.Server
	began  time.Time
	broken context.Context
	mend   context.CancelFunc

	mu    sync.Mutex
	taken map[string]bool // The ids of the alerts.
}

func newReceiver() *receiver {
	r := &receiver{began: time.Now(), taken: map[string]bool{}}
	r.broken, r.mend = context.WithCancel(context.Background())
	r.Server = httptest.NewServer(r)
	return r
}

func (r *receiver) close() {
	r.mend()
	r.Close()
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	_, _ = io.Copy(io.Discard, request.Body) // Only then is a caller's leaving noticed.
	if r.broken.Err() == nil {
		switch luck := rand.N(2000); {
		case luck < 1:
			select {
			case <-request.Context().Done():
			case <-r.broken.Done():
			}
			panic(http.ErrAbortHandler)
		case luck < 60:
			panic(http.ErrAbortHandler)
		case luck < 400 || time.Since(r.began)%outageEvery > outageEvery-outage:
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
	}
	if request.URL.Path != "/reviews" {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.taken[request.Header.Get("Webhook-Id")] = true
	}
}

func (r *receiver) alerts() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.taken)
}
