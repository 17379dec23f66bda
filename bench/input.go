package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"
)

const (
	// inputVersion names cached inputs. Raise it with any change to what is generated.
	inputVersion = 2
	seed         = 2026

	standardDays    = 90
	rowsPerCustomer = 50 // Over standardDays.
	merchants       = 5000
)

var (
	firstDay  = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	countries = []string{"DE", "FR", "GB", "NL", "ES", "IT", "PL", "US"}
)

// shape is the one way in which an input differs from the plain one.
type shape string

// These change the payments.
const (
	even       shape = "even"
	skewed     shape = "skewed"     // A customer's share falls with its rank, as in Zipf's law.
	hot        shape = "hot"        // One customer makes nine payments in ten.
	manyKeys   shape = "keys"       // Every payment has a customer of its own.
	stragglers shape = "stragglers" // One payment in twenty is up to an hour older than its place.
	oneWeek    shape = "week"       // All are in one week, and so in both of trend's windows.
)

// These change only how they are written.
const (
	shuffled shape = "shuffled"
	asCSV    shape = "csv"
	messy    shape = "messy"  // The fields come in any order, with spaces and escapes.
	nested   shape = "nested" // Objects and lists bring each to 2 KB.
)

func (s shape) written() bool { return s == shuffled || s == asCSV || s == messy || s == nested }

var shapes = []shape{even, skewed, hot, manyKeys, stragglers, oneWeek, shuffled, asCSV, messy, nested}

// input is a file of payments, with log-normal amounts. But for stragglers, no two have the same time.
type input struct {
	shape           shape
	rows, customers int
	randomIDs       bool // So that a duplicate check does its work.
}

func standardInput(rows int) input { return input{shape: even}.sized(rows) }

func (in input) sized(rows int) input {
	in.rows, in.customers = rows, max(rows/rowsPerCustomer, 1)
	return in
}

// plainly returns the input that has the same payments, as plain JSON Lines.
func (in input) plainly() input {
	if in.shape.written() {
		in.shape = even
	}
	return in
}

func (in input) String() string {
	name := fmt.Sprintf("v%d-%s-%d", inputVersion, in.shape, in.rows)
	if in.randomIDs {
		name += "-random-ids"
	}
	return name
}

// cached returns the path of a file or folder in the cache, and has it made first if it is missing.
func (b *bench) cached(name string, create func(path string) error) (string, error) {
	path := filepath.Join(b.cache, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	partial := filepath.Join(b.work, name)
	if err := create(partial); err != nil {
		return "", err
	}
	return path, os.Rename(partial, path)
}

// file returns the path of the input.
func (b *bench) file(in input) (string, error) {
	return b.cached(in.String()+".payments", func(path string) error {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		// Synced, so that writing it out does not slow the first runs.
		return errors.Join(in.write(file), file.Sync(), file.Close())
	})
}

type payment struct {
	id                        uint64
	at                        time.Time
	customer, cents, merchant int
	country                   string
}

// write derives each payment from its number alone, so a shuffled file needs no memory.
func (in input) write(to io.Writer) error {
	w := bufio.NewWriterSize(to, 1<<20)
	if in.shape == asCSV {
		fmt.Fprint(w, csvHeader)
	}
	source := new(rand.PCG)
	random := rand.New(source)
	for n := range uint64(in.rows) {
		if in.shape == shuffled {
			n = permute(n, uint64(in.rows))
		}
		source.Seed(mix(seed, n), mix(seed+1, n))
		if _, err := w.Write(in.appendLine(w.AvailableBuffer(), in.payment(n, random), random)); err != nil {
			return err
		}
	}
	return w.Flush()
}

func (in input) payment(n uint64, random *rand.Rand) payment {
	days := int64(standardDays)
	if in.shape == oneWeek {
		days = 7
	}
	step := days * (24 * time.Hour).Milliseconds() / int64(in.rows)
	p := payment{
		id: n, at: firstDay.Add(time.Duration(int64(n)*step+random.Int64N(step)) * time.Millisecond),
		customer: random.IntN(in.customers), cents: 1 + int(100*math.Exp(3.5+random.NormFloat64())),
		country: countries[random.IntN(len(countries))], merchant: random.IntN(merchants),
	}
	if in.randomIDs {
		p.id = paymentID(int64(n))
	}
	switch {
	case in.shape == skewed:
		p.customer = int(math.Pow(float64(in.customers+1), random.Float64())) - 1
	case in.shape == hot && random.IntN(10) > 0:
		p.customer = 0
	case in.shape == manyKeys:
		p.customer = int(permute(n, uint64(in.rows)))
	case in.shape == stragglers && random.IntN(20) == 0:
		p.at = p.at.Add(-time.Duration(random.Int64N(time.Hour.Milliseconds())) * time.Millisecond)
	}
	return p
}

func paymentID(n int64) uint64 { return mix(seed+2, uint64(n)) }

func mix(a, b uint64) uint64 { return rand.NewPCG(a, b).Uint64() }

// permute maps the numbers below size to each other, one to one. It is a Feistel
// network, applied again while the result is too large: under four times on average.
func permute(n, size uint64) uint64 {
	half := (bits.Len64(size) + 1) / 2
	mask := uint64(1)<<half - 1
	for {
		for round := range uint64(4) {
			left, right := n>>half, n&mask
			n = right<<half | (left^mix(seed+round, right))&mask
		}
		if n < size {
			return n
		}
	}
}
