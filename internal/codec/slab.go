package codec

// A slab makes many small slices from one allocation, and never uses one twice.
type slab[T any] struct {
	left []T
	size int // Of the last allocation. It starts small, for the decoders that read one record.
}

const maxSlab = 1 << 10

func (s *slab[T]) take(n int) (taken []T) {
	if len(s.left) < n {
		s.size = min(2*(s.size+n), maxSlab)
		s.left = make([]T, max(n, s.size))
	}
	taken, s.left = s.left[:n:n], s.left[n:]
	return taken
}
