// Package codec turns JSON, CSV and workbooks into typed rows, and rows into JSON and CSV.
//
// Three rules hold throughout. Text is read only where it has one reading:
// nothing is rounded, normalised or guessed. A bad record costs that record and
// is never passed over in silence. Input is never modified, so that strings can
// point into it and the bytes that were sent can be stored.
//
// A record is read in three steps. A framer finds where it ends, which is the
// only step that has to run in order. A scanner for its format leaves one token
// of text for each field. Then [Decoder.fill], which both formats share, gives
// the tokens their types and holds them to their fields' rules.
package codec

const (
	// MaxRecordBytes is the size of the largest record, as UTF-8 and after decompression.
	MaxRecordBytes = 1 << 20
	// MaxDepth is how many objects and lists may lie inside one another, the record included.
	MaxDepth = 64
)

const (
	tooLong = "the record is longer than the limit of 1 MiB: send it in smaller parts"
	tooDeep = "the record is nested deeper than the limit of 64 levels: flatten it"
	notUTF8 = "the text is not valid UTF-8: save it as UTF-8, or name its encoding with " +
		"`csv: {encoding: windows-1252}` or --encoding"
)
