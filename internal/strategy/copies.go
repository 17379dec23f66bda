package strategy

import "example.com/eddy/event"

// maxSpare bounds the copies that are kept after a burst.
const maxSpare = 4096

// Copies makes short-lived copies of lent events, out of those that it has got back.
type Copies struct{ spare []*event.Event }

// Of returns a copy of e. Its strings still point where those of e do.
func (c *Copies) Of(e *event.Event) *event.Event {
	if len(c.spare) == 0 {
		c.spare = append(c.spare, new(event.Event))
	}
	copied := c.spare[len(c.spare)-1]
	c.spare = c.spare[:len(c.spare)-1]
	data, header := copied.Data, copied.Header
	*copied = *e
	copied.Data = append(data[:0], e.Data...) //nolint:gocritic // It reuses the spare's slots.
	if e.Header != nil {
		if header == nil {
			header = new(event.Header)
		}
		*header, copied.Header = *e.Header, header
	}
	return copied
}

// Return takes back an event that nothing else refers to.
func (c *Copies) Return(e *event.Event) {
	if len(c.spare) < maxSpare {
		clear(e.Data) // Or it would keep its input's buffer alive.
		c.spare = append(c.spare, e)
	}
}
