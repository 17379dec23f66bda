package workbook

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"
)

// A format is what a number format says of a value's meaning. The zero value is a plain number.
type format struct {
	date    bool // The number counts days.
	elapsed bool // From no epoch, as in [h]:mm.
	// code is the zeros and literals of a format such as 00000 or 000-00-0000.
	code []nfp.Token
}

func formatsOf(file *excelize.File) (formats []format) {
	if file.Styles == nil || file.Styles.CellXfs == nil {
		return nil
	}
	custom := map[int]format{}
	if file.Styles.NumFmts != nil {
		for _, f := range file.Styles.NumFmts.NumFmt {
			custom[f.NumFmtID] = customFormat(f.FormatCode)
		}
	}
	for _, style := range file.Styles.CellXfs.Xf {
		id := 0
		if style.NumFmtID != nil {
			id = *style.NumFmtID
		}
		f, ok := custom[id]
		if !ok {
			f = builtInFormat(id)
		}
		formats = append(formats, f)
	}
	return formats
}

// builtInFormat knows the numbers of ECMA-376, 18.8.30, with those for East Asia and Thailand.
func builtInFormat(id int) format {
	within := func(from, to int) bool { return from <= id && id <= to }
	return format{date: within(14, 22) || within(27, 36) || within(45, 47) || within(50, 58) || within(71, 81), elapsed: id == 46 || id == 79}
}

func customFormat(code string) (f format) {
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(code)
	if len(sections) == 0 {
		return f
	}
	zeros, others := 0, 0
	for _, token := range sections[0].Items {
		switch token.TType {
		case nfp.TokenTypeDateTimes:
			f.date = true
		case nfp.TokenTypeElapsedDateTimes:
			f.date, f.elapsed = true, true
		case nfp.TokenTypeZeroPlaceHolder:
			zeros, f.code = zeros+len(token.TValue), append(f.code, token)
		case nfp.TokenTypeLiteral:
			f.code = append(f.code, token)
		case nfp.TokenTypeColor, nfp.TokenTypeAlignment:
		default:
			others++
		}
	}
	if zeros < 2 || others > 0 {
		f.code = nil
	}
	return f
}

const (
	// significantDigits is how many Excel keeps of what is typed, and shows of what it calculates.
	significantDigits = 15
	// lastDay is past 31 December 9999, the last date that Excel shows.
	lastDay = 2958466
	// longestClock, in days, keeps a length of time within a [time.Duration].
	longestClock = 100_000
)

func (b *book) number(stored string, style int) Cell {
	x, err := strconv.ParseFloat(strings.TrimSpace(stored), 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return Cell{Text: stored}
	}
	var f format
	if uint(style) < uint(len(b.formats)) {
		f = b.formats[style]
	}
	switch {
	case f.date && x >= 0 && x < 1 || f.elapsed && math.Abs(x) < longestClock:
		return clock(x)
	case f.date && x >= 1 && x < lastDay:
		return b.date(x)
	}
	if x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', significantDigits-1, 64), 64); x == 0 {
		x = 0 // Not -0.
	}
	digits := strconv.FormatFloat(x, 'f', -1, 64)
	cell := Cell{Kind: Number, Text: digits, Digits: digits}
	if math.Abs(x) >= math.Pow10(significantDigits) {
		cell.Kind = LongNumber
	} else if f.code != nil && x >= 0 && x == math.Trunc(x) {
		cell.Text = f.pad(digits)
	}
	return cell
}

// pad writes digits into the format's zeros, from the right. The first zeros take any that are left over.
func (f format) pad(digits string) string {
	text := ""
	first := slices.IndexFunc(f.code, func(t nfp.Token) bool { return t.TType == nfp.TokenTypeZeroPlaceHolder })
	for i, token := range slices.Backward(f.code) {
		part := token.TValue
		if token.TType == nfp.TokenTypeZeroPlaceHolder {
			cut := max(len(digits)-len(part), 0)
			if i == first {
				cut = 0
			}
			part, digits = part[min(len(digits)-cut, len(part)):]+digits[cut:], digits[:cut]
		}
		text = part + text
	}
	return text
}

// milliseconds rounds to the finest time that Excel takes or shows. What lies below is binary noise.
func milliseconds(days float64) int64 { return int64(math.Round(days * 24 * 60 * 60 * 1000)) }

func clock(days float64) Cell {
	length, sign := time.Duration(milliseconds(days))*time.Millisecond, ""
	if length < 0 {
		sign = "-"
	}
	rest := time.Time{}.Add(length.Abs()).Format("04:05.999")
	return Cell{Kind: Clock, Text: fmt.Sprintf("%s%02d:%s", sign, length.Abs()/time.Hour, rest), Length: length}
}

func (b *book) date(days float64) Cell {
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	switch { // Excel counts a 29 February 1900, which never was.
	case b.from1904:
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	case days < 60:
		days++
	case days < 61:
		return Cell{Kind: Date, Text: "1900-02-29"}
	}
	text := time.UnixMilli(epoch.UnixMilli() + milliseconds(days)).UTC().Format("2006-01-02 15:04:05.999")
	return Cell{Kind: Date, Text: strings.TrimSuffix(text, " 00:00:00")}
}
