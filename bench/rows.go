package main

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
)

// way is how events reach Eddy.
type way struct {
	eddy contender
	// figures takes the place of eddy where what is measured is no rate.
	figures func(*bench, trial) ([]line, error)
	// stores says that events are checked for duplicates, and so have random ids.
	stores bool
}

var ways = map[string]way{
	"run":     {eddy: (*bench).eddyRun},
	"engine":  {eddy: (*bench).eddyEngine},
	"memory":  {figures: (*bench).memory},
	"http":    {eddy: (*bench).eddyHTTP, stores: true},
	"go":      {eddy: (*bench).eddyEmbedded, stores: true},
	"operate": {figures: (*bench).operate},
	"kafka":   {eddy: (*bench).eddyKafka},
}

// row is one job on one input, reached in one way.
type row struct {
	way   string
	job   job
	shape shape
	share float64 // Of -rows.
}

func (r row) String() string { return r.way + "/" + r.job.name + "/" + string(r.shape) }

// The shares keep the whole table to about ten minutes.
const whole, fifth, tiny = 1, 1.0 / 5, 1.0 / 25

func allRows() (rows []row) {
	add := func(way string, share float64, names []string, shapes ...shape) {
		for _, name := range names {
			for _, s := range shapes {
				rows = append(rows, row{way, jobs[name], s, share})
			}
		}
	}
	names := strings.Fields
	var sliding []string
	for _, j := range slidingJobs() {
		sliding = append(sliding, j.name)
	}
	add("run", whole, names("trend-windows trend-join"), even, skewed)
	add("run", fifth, names(trend), hot, stragglers, shuffled, messy, asCSV)
	add("run", fifth, names("filter lookup once split"), even)
	add("run", fifth, sliding, even)
	add("run", fifth, names("last-ten landmark every-third daily from-first hopping session join-keep sequence absence"), even)
	add("run", fifth, names("sliding-max sliding-median"), hot)
	add("run", fifth, names("daily"), asCSV)
	add("run", tiny, names(plainWindow), nested)
	add("run", 2*whole, names("landmark"), manyKeys)
	add("run", tiny, names("hundred"), even)

	add("engine", fifth, names(trend), even, skewed)
	add("engine", fifth, names("sliding-sum every-third"), even)
	add("engine", fifth, names(plainWindow), stragglers)
	add("memory", fifth, names("trend-windows trend-join"), even, oneWeek)

	add("http", whole, names(trend), even)
	add("http", fifth/2, names("hundred"), even)
	add("http", fifth, names(trend), skewed, asCSV)
	add("http", tiny, names(plainWindow), stragglers, nested)
	add("http", tiny, names("lookup once session sequence agent-publish agent-upsert agent-delete"), even)
	add("http", tiny/10, names("agent-bundle agent-webhook agent-sql"), even)
	add("go", fifth, names(trend), even)
	add("go", tiny/10, names("agent-handler"), even)
	add("operate", 2*fifth, names(trend), even)

	// These come last, as their broker stays up.
	add("kafka", 2*fifth, names(trend), even)
	return rows
}

// peer is what a row is compared with.
type peer struct {
	name string
	run  contender
	// aim is how many times as fast Eddy is meant to be.
	aim float64
}

func (b *bench) peersOf(r row) (peers []peer) {
	add := func(takesPart bool, p peer) {
		if takesPart && b.peers {
			peers = append(peers, p)
		}
	}
	headline := strings.HasPrefix(r.job.name, "trend") && (r.shape == even || r.shape == skewed)
	switch r.way {
	case "run":
		add(headline, peer{"DuckDB", (*bench).duckDBRun, 2})
		add(!headline && r.job.sql != "", peer{"DuckDB", (*bench).duckDBRun, 1.25})
		add(headline && !b.checking, peer{"Flink", (*bench).flink, 5})
	case "engine":
		add(r.job.epl != "" && r.shape != stragglers && !b.checking, peer{"Esper", (*bench).esper, 2})
	case "http":
		add(headline, peer{"A bare file", (*bench).bareFile, 0.25})
	case "kafka":
		add(headline, peer{"Kafka Streams", (*bench).streams, 2})
	}
	return peers
}

// plain returns the row that differs only in having the plain input or, if it has that, the plainer job.
func (r row) plain() (_ row, ok bool) {
	switch {
	case r.shape != even:
		r.shape = even
	case r.job.plain != "":
		r.job = jobs[r.job.plain]
	default:
		return r, false
	}
	r.share = min(r.share, whole)
	return r, true
}

// greatestSlowdown is the aim for the row's time against that of its plain row.
func (r row) greatestSlowdown() int {
	switch {
	case r.shape == nested:
		return 16 // It has so many times the bytes.
	case r.shape == even && r.job.name == "hundred":
		return 10
	}
	return 3
}

// inputOf returns the row's input at that part of its size.
func (b *bench) inputOf(r row, part float64) input {
	rows := max(int(math.Round(float64(b.rows)*r.share*part)), batchEvents)
	if b.checking {
		rows = int(float64(b.rows) * min(r.share/tiny, 1))
	}
	return input{shape: r.shape, randomIDs: ways[r.way].stores}.sized(rows - rows%batchEvents)
}

// chosen returns the rows that -only leaves.
func (b *bench) chosen() ([]row, error) {
	pattern, err := regexp.Compile(b.only)
	if err != nil {
		return nil, fmt.Errorf("-only: %w", err)
	}
	if rows := slices.DeleteFunc(allRows(), func(r row) bool { return !pattern.MatchString(r.String()) }); len(rows) > 0 {
		return rows, nil
	}
	if parts := strings.Split(b.only, "/"); len(parts) == 3 {
		_, isWay := ways[parts[0]]
		if j, isJob := jobs[parts[1]]; isWay && isJob && slices.Contains(shapes, shape(parts[2])) {
			return []row{{parts[0], j, shape(parts[2]), fifth}}, nil
		}
	}
	return nil, fmt.Errorf("-only matches no row of -list, and is no WAY/JOB/INPUT of these:\nways %v\njobs %v\ninputs %v",
		slices.Sorted(maps.Keys(ways)), slices.Sorted(maps.Keys(jobs)), shapes)
}

func (b *bench) list() error {
	rows, err := b.chosen()
	for _, r := range rows {
		fmt.Println(r)
	}
	return err
}
