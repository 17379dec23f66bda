package strategy

import "example.com/eddy/event"

// names holds a text for each number. They lie packed in pages, so that a key is no allocation and
// no pointer for the collector to follow. No byte is written twice, so a text stays good for ever.
type names struct {
	spots []spot
	pages []string // The first is empty, for the numbers that have no text.
	// page is the one being filled, which is pages[filling].
	page    []byte
	filling uint32
	// live and dead are the bytes of the texts that are in use, and that have been erased.
	live, dead int
}

// spot is where a text lies. An end of 0 stands for the whole page.
type spot struct {
	page       uint32
	start, end uint16
}

const minPage, maxPage = 128, 32 << 10

func newNames(count int) names { return names{spots: make([]spot, count), pages: []string{""}} }

func (t *names) has(n int32) bool { return t.spots[n].page != 0 }

// nameOf returns "" for a number that has no text.
func (t *names) nameOf(n int32) string {
	s := t.spots[n]
	if s.end == 0 {
		return t.pages[s.page]
	}
	return t.pages[s.page][s.start:s.end]
}

// set copies a text that is not empty, for a number that has none.
func (t *names) set(n int32, text string) {
	if t.live += len(text); len(text) > maxPage/8 {
		t.spots[n], t.pages = spot{page: uint32(len(t.pages))}, append(t.pages, string([]byte(text)))
		return
	}
	if cap(t.page)-len(t.page) < len(text) {
		t.page, t.filling = make([]byte, 0, min(max(t.live, minPage), maxPage)), uint32(len(t.pages))
		t.pages = append(t.pages, event.Text(t.page[:cap(t.page)]))
	}
	t.spots[n] = spot{t.filling, uint16(len(t.page)), uint16(len(t.page) + len(text))}
	t.page = append(t.page, text...)
}

// erase packs the texts anew once more is dead than that costs.
func (t *names) erase(n int32) {
	size := len(t.nameOf(n))
	if t.spots[n], t.live, t.dead = (spot{}), t.live-size, t.dead+size; t.dead <= t.live+len(t.spots) {
		return
	}
	packed := newNames(len(t.spots))
	for n := range int32(len(t.spots)) {
		if text := t.nameOf(n); text != "" {
			packed.set(n, text)
		}
	}
	*t = packed
}
