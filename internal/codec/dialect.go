package codec

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// Dialect is what a file cannot say for itself. The zero value is the default.
type Dialect struct {
	// Encoding is any WHATWG label, and applies to JSON files too. The default is
	// UTF-8. A byte-order mark overrides it.
	Encoding string
	// Delimiter is one character, "tab" or "whitespace". By default the header shows it.
	Delimiter string
	// Decimal is "." or ",". By default only amounts that have one reading are read.
	Decimal string
	// NoHeader says that the first line is a row.
	NoHeader bool
	// Sheet names a sheet of a workbook. By default it is the one whose header names the fields.
	Sheet string
}

// Over returns d, with the settings of under where it has none.
func (d Dialect) Over(under Dialect) Dialect {
	return Dialect{
		Encoding: cmp.Or(d.Encoding, under.Encoding), Delimiter: cmp.Or(d.Delimiter, under.Delimiter),
		Decimal: cmp.Or(d.Decimal, under.Decimal), NoHeader: d.NoHeader || under.NoHeader, Sheet: cmp.Or(d.Sheet, under.Sheet),
	}
}

// Check reports every setting that cannot be used.
func (d Dialect) Check() error {
	_, encodingErr := d.encoding()
	_, delimiterErr := d.delimiter()
	var decimalErr error
	if d.Decimal != "" && d.Decimal != "." && d.Decimal != "," {
		decimalErr = fmt.Errorf(`%q is not a decimal mark: use "." or ","`, d.Decimal)
	}
	return errors.Join(encodingErr, delimiterErr, decimalErr)
}

// encoding returns nil for UTF-8, whose decoder would hide bad bytes by replacing them.
func (d Dialect) encoding() (encoding.Encoding, error) {
	if d.Encoding == "" {
		return nil, nil
	}
	e, err := htmlindex.Get(d.Encoding)
	if err != nil || e == encoding.Replacement {
		return nil, fmt.Errorf("%q is not a known encoding: use a label such as utf-8, windows-1252, utf-16le or shift_jis", d.Encoding)
	}
	if name, _ := htmlindex.Name(e); name == "utf-8" {
		return nil, nil
	}
	return e, nil
}

// A delimiter is the character between cells.
type delimiter string

// whitespace stands for any run of spaces and tabs.
const whitespace delimiter = " "

func (d Dialect) delimiter() (delimiter, error) {
	switch strings.ToLower(d.Delimiter) {
	case "":
		return "", nil
	case "tab", `\t`:
		return "\t", nil
	case "whitespace":
		return whitespace, nil
	}
	r, size := utf8.DecodeRuneInString(d.Delimiter)
	if size != len(d.Delimiter) || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("\"\r\n\uFFFD", r) {
		return "", fmt.Errorf(`%q is not a delimiter: use one character such as ";" or "|", or tab, or whitespace`, d.Delimiter)
	}
	return delimiter(d.Delimiter), nil
}

// csvNotation says how amounts are written in cells that sep divides.
func (d Dialect) csvNotation(sep delimiter) notation {
	switch {
	case d.Decimal == ".":
		return pointOnly
	case d.Decimal == ",":
		return commaOnly
	case sep == ";":
		return noneLikely
	}
	return pointLikely
}

// jsonNotation says how amounts are written in JSON strings. A decimal comma
// that was declared for CSV must not turn a program's "1.234" into a thousand.
func (d Dialect) jsonNotation() notation {
	if d.Decimal == "," {
		return commaLikely
	}
	return d.csvNotation("")
}
