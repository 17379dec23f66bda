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
	inputVersion = 1
	inputFile    = "payments.jsonl"
	seed         = 2026

	standardDays    = 90
	rowsPerCustomer = 50 // Over standardDays.
	minRows         = 5 * rowsPerCustomer
	merchants       = 5000
)

var (
	firstDay  = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	countries = []string{"DE", "FR", "GB", "NL", "ES", "IT", "PL", "US"}
)

// input is a file of payments. Times rise with the ids, and amounts are log-normal.
type input struct {
	rows, customers, days int
	shuffled              bool
}

func standardInput(rows int) input {
	return input{rows: rows, customers: rows / rowsPerCustomer, days: standardDays}
}

// folder returns a folder that holds the input as inputFile, and generates that if it is missing.
func (in input) folder(work string) (string, error) {
	name := fmt.Sprintf("v%d-%d-rows-%d-customers-%d-days", inputVersion, in.rows, in.customers, in.days)
	if in.shuffled {
		name += "-shuffled"
	}
	folder := filepath.Join(work, name)
	path := filepath.Join(folder, inputFile)
	if _, err := os.Stat(path); err == nil {
		return folder, nil
	}
	progress("generating %s", path)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	file, err := os.Create(path + ".partial")
	if err != nil {
		return "", err
	}
	// Synced, so that writing it out does not slow the first runs.
	if err := errors.Join(in.write(file), file.Sync(), file.Close()); err != nil {
		return "", err
	}
	return folder, os.Rename(file.Name(), path)
}

// write derives each payment from its number alone, so a shuffled file needs no memory.
func (in input) write(to io.Writer) error {
	w := bufio.NewWriter(to)
	source := new(rand.PCG)
	random := rand.New(source)
	stepMillis := float64(in.days) * float64(24*time.Hour/time.Millisecond) / float64(in.rows)
	for n := range uint64(in.rows) {
		if in.shuffled {
			n = permute(n, uint64(in.rows))
		}
		source.Seed(mix(seed, n), mix(seed+1, n))
		at := firstDay.Add(time.Duration((float64(n)+random.Float64())*stepMillis) * time.Millisecond)
		cents := 1 + int(100*math.Exp(3.5+random.NormFloat64()))
		fmt.Fprintf(w, `{"ID":"e%d","CustomerID":"C%06d","Value":%d.%02d,"Time":"%s","Country":"%s","Merchant":"M%04d"}`+"\n",
			n, random.IntN(in.customers), cents/100, cents%100, at.Format("2006-01-02T15:04:05.000Z"),
			countries[random.IntN(len(countries))], random.IntN(merchants))
	}
	return w.Flush()
}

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
