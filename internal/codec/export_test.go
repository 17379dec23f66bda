package codec

// SetChunkBytes lets tests cut chunks anywhere.
func (s *Source) SetChunkBytes(n int) { s.chunkBytes = n }
