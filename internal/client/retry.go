package client

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

const (
	firstWait, longestWait = 50 * time.Millisecond, 5 * time.Second
	// firstPatience is for the first call of a command: enough for a server that is starting, and a wrong URL shows soon.
	firstPatience = 2 * time.Second
)

// retry makes attempts, with waits that double, until one ends otherwise than in a passing failure or patience runs out.
func (c *Client) retry(ctx context.Context, patience time.Duration, attempt func() error) error {
	var deadline time.Time
	for wait := firstWait; ; wait = min(2*wait, longestWait) {
		err := attempt()
		failed, is := errors.AsType[*failure](err)
		if !is || !failed.passing {
			return err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(patience)
		}
		pause := min(max(wait/2+rand.N(wait/2), failed.after), time.Until(deadline))
		if pause <= 0 {
			return err
		}
		if c.Retrying != nil {
			c.Retrying(err, pause)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
