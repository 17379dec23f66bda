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
	"strconv"
	"strings"
	"time"

	"example.com/eddy/internal/cluster"
)

// takeoverPatience is how long a cluster may be unsettled before the benchmark gives up.
const takeoverPatience = 2 * time.Minute

// A setup is how many nodes and partitions a cluster has. One machine has no partitions.
type setup struct{ nodes, partitions int }

func (s setup) String() string {
	if s.partitions == 0 {
		return "One machine"
	}
	return fmt.Sprintf("Nodes: %d, partitions: %d", s.nodes, s.partitions)
}

func (s setup) flags(broker *broker, name string) []string {
	if s.partitions == 0 {
		return nil
	}
	return []string{"--cluster", broker.address, "--partitions", strconv.Itoa(s.partitions), "--cluster-name", name}
}

// cluster measures trend on one machine and on clusters: over HTTP, and from topic to topic beside Kafka Streams.
func (b *bench) cluster() (err error) {
	if b.broker, err = startBroker(filepath.Join(b.work, "broker")); err != nil {
		return err
	}
	defer b.broker.kill()
	setups := []setup{{1, 0}, {1, 1}, {1, partitions}, {2, partitions}, {1, cluster.DefaultPartitions}, {2, cluster.DefaultPartitions}}
	if b.checking {
		setups = []setup{{2, partitions}}
	}
	var lines []string
	for _, s := range slices.Compact(setups) {
		progress("%s", s)
		line, err := b.measureNodes(s)
		if err != nil {
			return err
		}
		lines = append(lines, fmt.Sprint(s, "\t", line))
	}
	b.runs = 1
	table := b.newTable(fmt.Sprintf("eddy serve --cluster with trend: %d events, the load and the broker on the same cores", b.rows),
		"Set-up\tEvents/s\tEddy's processor time\tOne event with wait=true\tTakeover after a clean stop\tAfter a kill")
	fmt.Fprintln(table, strings.Join(lines, "\n"))
	if err := table.Flush(); err != nil || b.checking || !b.peers {
		return err
	}
	return b.clusterBesideStreams()
}

func (b *bench) clusterBesideStreams() error {
	var lines []string
	for instances := 1; instances <= 2; instances++ {
		t := trial{job: jobs[trend], in: standardInput(b.rows), check: true, cluster: setup{instances, partitions}}
		line := strconv.Itoa(instances)
		for _, run := range []contender{(*bench).eddyKafka, (*bench).streams} {
			progress("topic to topic, instances: %d", instances)
			spent, err := run(b, t)
			if err != nil {
				return err
			}
			line += fmt.Sprintf("\t%.0f\t%d ns", float64(b.rows)/spent.wall.Seconds(), spent.cpu.Nanoseconds()/int64(b.rows))
		}
		lines = append(lines, line)
	}
	table := b.newTable(fmt.Sprintf("Trend from topic to topic, exactly once, in %d partitions", partitions),
		"Instances\tEddy's events/s\tProcessor time an event\tKafka Streams' events/s\tProcessor time an event")
	fmt.Fprintln(table, strings.Join(lines, "\n"))
	return table.Flush()
}

// measureNodes sends to all nodes in turn. With two, it then stops one and kills one, and checks what the other has.
func (b *bench) measureNodes(s setup) (line string, err error) {
	name, token := "bench-"+rand.Text(), rand.Text()
	defer os.RemoveAll(filepath.Join(b.work, name))
	var nodes []*server
	var spent time.Duration
	defer func() {
		for _, node := range nodes {
			node.kill()
		}
	}()
	join := func(i int) error {
		node, err := b.startServer(filepath.Join(b.work, name, strconv.Itoa(i)), token, s.flags(b.broker, name)...)
		if err != nil {
			return err
		}
		nodes = append(nodes, node)
		return nodes[0].settled(s.partitions > 0, len(nodes))
	}
	for i := range s.nodes {
		if err := join(i); err != nil {
			return "", err
		}
	}
	load, began := newLoad(nodes[0], b.rows), time.Now()
	load.others = nodes[1:]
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
	for _, node := range nodes {
		used, err := node.processorTime()
		if spent += used; err != nil {
			return "", err
		}
	}
	line = fmt.Sprintf("%.0f\t%d ns an event\t%s", rate, spent.Nanoseconds()/load.sent.Load(), spread(waits))
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		if s.nodes == 1 {
			break
		}
		leaving := nodes[1]
		nodes, began = nodes[:1], time.Now()
		if err := leaving.cmd.Process.Signal(signal); err != nil {
			return "", err
		}
		_ = leaving.cmd.Wait() // The other's totals tell.
		if err := nodes[0].takesOver(load.sent.Load(), alerts); err != nil {
			return "", err
		}
		if line += fmt.Sprintf("\t%.1f s", time.Since(began).Seconds()); signal == os.Interrupt {
			err = join(1)
		}
		if err != nil {
			return "", err
		}
	}
	return line, nil
}

// processorTime returns what the process has used so far.
func (s *server) processorTime() (time.Duration, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.cmd.Process.Pid))
	if err != nil {
		return 0, fmt.Errorf("%w: a cluster can be measured only on Linux", err)
	}
	const userTicksField, tick = 11, 10 * time.Millisecond
	_, rest, _ := strings.Cut(string(text), ") ")
	var user, system time.Duration
	_, err = fmt.Sscan(strings.Join(strings.Fields(rest)[userTicksField:], " "), &user, &system)
	return (user + system) * tick, err
}

// await calls try until it succeeds.
func await(try func() error) (err error) {
	for tick, began := time.Tick(pollEvery), time.Now(); time.Since(began) < takeoverPatience; <-tick {
		if err = try(); err == nil {
			break
		}
	}
	return err
}

// settled waits until a cluster has that many nodes, and its partitions are where they are to stay.
func (s *server) settled(clustered bool, nodes int) error {
	return await(func() error {
		type partition struct{ Settled bool }
		var answer struct {
			Nodes      []struct{}
			Partitions []partition
		}
		err := s.call(http.MethodGet, "/v1/cluster", nil, &answer)
		if err == nil && clustered && (len(answer.Nodes) != nodes || slices.Contains(answer.Partitions, partition{})) {
			return errors.New("the cluster has not settled")
		}
		return err
	})
}

func (s *server) takesOver(events, alerts int64) error {
	return await(func() error {
		again, err := s.holds(events)
		if err == nil && again != alerts {
			return errors.New("the partitions have other alerts than before their takeover")
		}
		return err
	})
}
