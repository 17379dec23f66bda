package remote

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTheCacheIsBoundedInAgeAndSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := cache{keep: time.Minute}
		has := func(key string) bool { _, found := c.get(key); return found }
		for _, key := range []string{"a", "b", "c"} {
			c.put(key, nil, maxCacheBytes/3)
		}
		if has("a") || !has("b") || !has("c") {
			t.Error("the oldest did not make room")
		}
		if <-time.After(time.Minute); has("c") {
			t.Error("an old row was given")
		}
	})
}
