package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// takeoverPatience is how long a cluster may be without an owner before the benchmark gives up.
const takeoverPatience = 2 * time.Minute

// cluster measures trend on one machine, and on a cluster of one node and of two.
func (b *bench) cluster() error {
	folder := filepath.Join(b.work, "cluster")
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	broker, err := startBroker(filepath.Join(folder, "kafka"))
	if err != nil {
		return err
	}
	defer broker.kill()
	var lines []string
	for nodes, title := range []string{"One machine", "One node", "An owner and a standby"} {
		var flags []string
		if nodes > 0 {
			flags = []string{"--cluster", broker.address, "--partitions", "1", "--cluster-name", fmt.Sprint("bench-", nodes)}
		}
		progress("%s", title)
		line, err := b.measureNodes(filepath.Join(folder, fmt.Sprint(nodes)), max(nodes, 1), flags)
		if err != nil {
			return err
		}
		lines = append(lines, title+"\t"+line)
	}
	b.runs = 1
	table := b.newTable(fmt.Sprintf("eddy serve --cluster with trend: %d events, the load and the broker on the same cores", b.rows),
		"Set-up\tEvents/s\tEddy's processor time\tOne event with wait=true\tTakeover after a kill")
	fmt.Fprintln(table, strings.Join(lines, "\n"))
	return table.Flush()
}

// measureNodes sends to the first node, which is the owner. With two, it then kills that one, and checks what the other has.
func (b *bench) measureNodes(folder string, count int, flags []string) (line string, err error) {
	var nodes []*server
	var spent time.Duration
	defer func() {
		for _, s := range nodes {
			s.kill()
		}
	}()
	for i, token := 0, rand.Text(); i < count && err == nil; i++ {
		var s *server
		if s, err = b.startServer(filepath.Join(folder, fmt.Sprint(i)), token, flags...); err == nil {
			nodes, err = append(nodes, s), s.ready()
		}
	}
	if err != nil {
		return "", err
	}
	load, began := newLoad(nodes[0], b.rows), time.Now()
	if _, err := load.batches(b.rows); err != nil {
		return "", err
	}
	rate := float64(load.sent.Load()) / time.Since(began).Seconds()
	waits := make([]time.Duration, searches)
	for i := 0; i < len(waits) && err == nil; i++ {
		began = time.Now()
		err = load.send("?wait=true", load.appendNext(nil, 1), 1)
		waits[i] = time.Since(began)
	}
	alerts, failure := load.holds(load.sent.Load())
	if err = cmp.Or(err, failure); err != nil {
		return "", err
	}
	takeover, began := "", time.Now()
	for len(nodes) > 0 && err == nil {
		if spent, nodes = spent+nodes[0].kill().cpu, slices.Delete(nodes, 0, 1); len(nodes) > 0 {
			err = nodes[0].takesOver(load.sent.Load(), alerts)
			takeover = fmt.Sprintf("%.1f s", time.Since(began).Seconds())
		}
	}
	return fmt.Sprintf("%.0f\t%d ns an event\t%s\t%s", rate, spent.Nanoseconds()/load.sent.Load(), spread(waits), takeover), err
}

func (s *server) ready() (err error) {
	for tick, began := time.Tick(pollEvery), time.Now(); time.Since(began) < takeoverPatience; <-tick {
		if err = s.call(http.MethodGet, "/readyz", nil, new(struct{})); err == nil {
			break
		}
	}
	return err
}

func (s *server) takesOver(events, alerts int64) error {
	if err := s.ready(); err != nil {
		return err
	}
	again, err := s.holds(events)
	if err == nil && again != alerts {
		return errors.New("the standby has other alerts than the owner had")
	}
	return err
}
