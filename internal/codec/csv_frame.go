package codec

import "strings"

// csvFramer finds the rows of a CSV file. A row runs over a line break only if
// its quotes are well formed and it then has the header's number of cells. In
// any other case the line is a row by itself, so a stray quote takes no other with it.
type csvFramer struct {
	delimiter delimiter
	width     int // 0 while it is not known.
	// skipping is set while the rest of a line that is too long goes by.
	skipping bool
	cells    []string
}

// maxSpareQuotedCells is how far past the header's width the search for a row's end goes.
const maxSpareQuotedCells = 256

func (f *csvFramer) frame(w *window) {
	if w.failed { // Half a line can look like a whole one.
		w.text = w.text[:strings.LastIndexAny(w.text, "\r\n")+1]
	}
	for w.at < len(w.text) {
		end := w.lineEnd(w.at)
		if !f.skipping {
			first := end
			if w.quote.find(w.text, '"', w.at) < end && f.mayRunOn(w.text[w.at:end]) {
				end = f.rowEnd(w, end)
			}
			if w.waiting(end) {
				return
			}
			if w.emit(end); end > first {
				w.advance(end)
			}
		}
		if w.at, f.skipping = w.pastBreak(end), end == len(w.text); !f.skipping {
			w.line++
		}
	}
}

// mayRunOn reports whether a quoted cell could be open at the end of line. An even
// run of quotes changes nothing, and after an odd one that starts no cell, none is open.
func (f *csvFramer) mayRunOn(line string) bool {
	for {
		end := strings.LastIndexByte(line, '"') + 1
		if end == 0 {
			return false
		}
		if line = strings.TrimRight(line[:end], `"`); (end-len(line))%2 == 1 {
			return f.delimiter.opensCell(line)
		}
	}
}

// rowEnd returns the end of the row at w.at, whose first line ends at first.
// It gives len(w.text) when it must wait for more.
func (f *csvFramer) rowEnd(w *window, first int) int {
	near := w.text[:min(len(w.text), w.at+MaxRecordBytes+1)]
	end := first
	for i, spare := w.at, f.width+maxSpareQuotedCells; ; {
		if w.waiting(end) {
			return end
		} else if end-w.at > MaxRecordBytes || spare < 0 {
			return first
		}
		quote := w.quote.find(w.text, '"', i)
		if quote >= end {
			break
		}
		if i = quote + 1; !f.delimiter.opensCell(near[w.at:quote]) {
			continue
		}
		quote, _ = closingQuote(near, i)
		i = min(quote+1, len(near))
		if quote > end {
			end = w.lineEnd(quote)
		}
		if _, ok := f.delimiter.endsCell(near, i); !w.waiting(end) && (!ok || quote == len(near)) {
			return first
		}
		spare--
	}
	if end > first && f.width > 0 {
		f.cells, _ = f.delimiter.split(f.cells[:0], near[w.at:end])
		if !fits(f.cells, f.width) {
			return first
		}
	}
	return end
}

func fits(cells []string, width int) bool {
	return len(cells) == width || len(cells) > width && filled(cells) <= width
}
