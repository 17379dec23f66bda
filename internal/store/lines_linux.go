package store

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePageBytes = 2 << 20

// makeLines returns n zeroed lines, which hold no pointers and are good while owner is reachable.
// A large table is mapped outside the heap, where it does not double the collector's goal, and on
// huge pages, because each look into it would otherwise miss the TLB as well as the cache.
func makeLines[Line, Owner any](owner *Owner, n int) []Line {
	size := n * int(unsafe.Sizeof(*new(Line)))
	if size < hugePageBytes {
		return make([]Line, n)
	}
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return make([]Line, n)
	}
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // Only advice.
	runtime.AddCleanup(owner, func(memory []byte) { _ = unix.Munmap(memory) }, memory)
	return unsafe.Slice((*Line)(unsafe.Pointer(&memory[0])), n)
}
