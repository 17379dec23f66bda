package main

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// growth is how many times larger the large input is, in rows and in days. The
// windows hold as much as they do for the small one, so memory should not follow.
const growth = 10

// scale measures start-up, and how time and memory grow with a shuffled input.
func (b *bench) scale() error {
	chosen, err := b.chosen()
	if err != nil {
		return err
	}
	small := standardInput(b.rows / 5)
	small.shuffled = true
	large := small
	large.rows, large.days = growth*small.rows, growth*small.days
	inputs := []input{{rows: 10, customers: 2, days: standardDays}, small, large}

	var lines []string
	for _, j := range chosen {
		costs, err := b.scaleJob(j, inputs)
		if err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
		lines = append(lines, fmt.Sprintf("%s\t%.1f ms\t%s\t%s\t%s\t%s", j.name, 1000*costs[0].wall.Seconds(),
			costs[1].cells(), costs[2].cells(), ratio(costs[2].wall, costs[1].wall), ratio(costs[2].peakBytes, costs[1].peakBytes)))
	}
	table := b.newTable(
		fmt.Sprintf("Shuffled payments of %s customers: %s over %d days (small), %s over %d days (large)",
			humanize.Comma(int64(small.customers)), humanize.Comma(int64(small.rows)), small.days, humanize.Comma(int64(large.rows)), large.days),
		"Job\tTen lines\tSmall\tCPU\tPeak\tLarge\tCPU\tPeak\tTime grows\tMemory grows")
	fmt.Fprintln(table, strings.Join(lines, "\n"))
	return table.Flush()
}

func (b *bench) scaleJob(j job, inputs []input) (costs []cost, err error) {
	var contenders []contender
	for _, in := range inputs {
		folder, err := in.folder(b.work)
		if err != nil {
			return nil, err
		}
		c, err := b.eddyRun(j, folder)
		if err != nil {
			return nil, err
		}
		contenders = append(contenders, c)
	}
	progress("running %s", j.name)
	if costs, err = b.race(contenders...); err != nil {
		return nil, err
	}
	for _, c := range contenders {
		if err := c.removeOutput(); err != nil {
			return nil, err
		}
	}
	return costs, nil
}
