package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// brokerPatience includes fetching its jars.
const brokerPatience = 5 * time.Minute

// process is a command that runs until it is killed.
type process struct {
	cmd      *exec.Cmd
	messages strings.Builder // Not to be read before it has ended.
	exited   chan struct{}
}

// launch starts the command, and calls ended when it ends for any reason.
func launch(cmd *exec.Cmd, ended func(error)) (*process, error) {
	p := &process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stderr = &p.messages
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // The state tells.
		ended(fmt.Errorf("%s has ended: %s", cmd.Args[0], cmd.ProcessState))
		close(p.exited)
	}()
	return p, nil
}

// kill ends the process, and returns what it has cost.
func (p *process) kill() cost {
	_ = p.cmd.Process.Kill() // It has ended already, if this fails.
	<-p.exited
	return costOf(p.cmd.ProcessState, 0)
}

// broker is a running scripts/kafka.
type broker struct {
	*process
	address string
	admin   *kadm.Client
}

func startBroker(folder string) (*broker, error) {
	progress("starting Kafka")
	ports, err := freePorts(2)
	if err != nil {
		return nil, err
	}
	b := &broker{address: "127.0.0.1:" + ports[0]}
	if b.admin, err = kadm.NewOptClient(kgo.SeedBrokers(b.address)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), brokerPatience)
	defer cancel()
	cmd := exec.Command("scripts/kafka", ports[0], folder)
	cmd.Env = append(os.Environ(), "KAFKA_CONTROLLER_PORT="+ports[1], "KAFKA_JAVA_OPTIONS=-Xms1g -Xmx1g -XX:+UseParallelGC -XX:+AlwaysPreTouch")
	if b.process, err = launch(cmd, func(error) { cancel() }); err != nil {
		return nil, fmt.Errorf("%w: run the benchmark from the root of the checkout", err)
	}
	for tick := time.Tick(pollEvery); ctx.Err() == nil; <-tick {
		if cluster, err := b.admin.BrokerMetadata(ctx); err == nil && len(cluster.Brokers) > 0 {
			return b, nil
		}
	}
	b.kill()
	return nil, fmt.Errorf("the broker has not started:\n%.4000s", &b.messages)
}

func freePorts(count int) (ports []string, err error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close() // Only at the end, so that they differ.
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}
