package event

import (
	"encoding/binary"
	"math/bits"
)

// Results are mostly numbers and times, so their digits are made eight at once,
// each in a byte of one word. Adding zeros to such a word makes it text.
const zeros = 0x3030303030303030

// eightDigits returns the digits of n, which is below 1e8, the first in the lowest byte.
// Each step halves every group of digits, and divides by multiplying.
func eightDigits(n uint64) uint64 {
	high := n * 109951163 >> 40
	fours := high | (n-high*1e4)<<32
	high = fours * 10486 >> 20 & 0x0000007f0000007f
	pairs := high | (fours-high*100)<<16
	high = pairs * 103 >> 10 & 0x000f000f000f000f
	return high | (pairs-high*10)<<8
}

func appendWhole(b []byte, n uint64) []byte {
	if n >= 1e8 {
		return binary.LittleEndian.AppendUint64(appendWhole(b, n/1e8), eightDigits(n%1e8)+zeros)
	}
	digits := eightDigits(n)
	leading := bits.TrailingZeros64(digits|1<<56) / 8
	return binary.LittleEndian.AppendUint64(b, (digits+zeros)>>(8*leading&63))[:len(b)+8-leading]
}

// appendFraction appends a point and the digits of that many units, without trailing zeros; or nothing for zero.
func appendFraction(b []byte, units uint64) []byte {
	if units == 0 {
		return b
	}
	b = append(b, '.')
	for {
		digits := eightDigits(units / 1e10)
		b = binary.LittleEndian.AppendUint64(b, digits+zeros)
		if units = units % 1e10 * 1e8; units == 0 {
			return b[:len(b)-bits.LeadingZeros64(digits)/8]
		}
	}
}
