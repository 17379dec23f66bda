package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/checked"
)

const (
	// warmShare is the part of the input that goes through before the clock starts: one in so many.
	warmShare = 10
	// A run that takes longer than patience, and patiencePerRow for each payment, has lost results.
	patience, patiencePerRow = time.Minute, 100 * time.Microsecond
)

// eddyKafka runs a job from topic to topic, exactly once.
func (b *bench) eddyKafka(t trial) (cost, error) {
	if t.ordered || t.sql == "" || t.in.shape == stragglers || t.in.shape.written() {
		return cost{}, errors.New("through Kafka, a job must be a strategy that answers each payment at once, on plain lines in time order")
	}
	documents, count, err := b.publishing(t)
	if err != nil {
		return cost{}, err
	}
	format, f := "json", bare
	if count > 1 {
		format, f = "envelope", enveloped
	}
	return b.topicToTopic(t, f, func(name, folder string) (*exec.Cmd, error) {
		topics := strings.NewReplacer("$broker", b.broker.address, "$input", inputTopic(name), "$output", outputTopic(name), "$format", format)
		project, err := b.project(t.job, t.in, "consume: Payments\n"+documents+"---\n"+topics.Replace(jobFile("kafka.yaml")))
		cmd := b.serveCommand(project, folder, t.cluster.flags(b.broker, name)...)
		cmd.Env = append(cmd.Environ(), "EDDY_TOKEN="+name)
		return t.profiled(cmd), err
	})
}

// publishing returns the documents that publish what the job emits, and how many they are.
func (b *bench) publishing(t trial) (documents string, count int, err error) {
	project, err := b.project(t.job, t.in, "")
	if err != nil {
		return "", 0, err
	}
	_, engine, err := checked.Load(project, "")
	if err != nil {
		return "", 0, err
	}
	emitted := slices.DeleteFunc(slices.Clone(engine.Events()), func(d *event.Definition) bool { return !engine.Internal(d) })
	for _, d := range emitted {
		documents += "---\nkind: event\nname: " + d.Name + "\npublish: Results\nfields:\n"
		for _, field := range d.Fields {
			documents += fmt.Sprintf("  %s: %s?\n", field.Name, field.Type.Kind)
		}
	}
	return documents, len(emitted), nil
}

// streams runs trend in Kafka Streams, exactly once.
func (b *bench) streams(t trial) (cost, error) {
	return b.topicToTopic(t, bare, func(name, folder string) (*exec.Cmd, error) {
		return b.java("streams", 2, b.broker.address, name, inputTopic(name), outputTopic(name), folder)
	})
}

// topicToTopic times a command on topics of its own. It counts the time of the warm-up as if it had gone as fast as the rest.
func (b *bench) topicToTopic(t trial, f form, command func(name, folder string) (*exec.Cmd, error)) (_ cost, err error) {
	if b.broker == nil {
		if b.broker, err = startBroker(filepath.Join(b.work, "broker")); err != nil {
			return cost{}, err
		}
	}
	answer, err := b.answer(t.job, t.in)
	if err != nil {
		return cost{}, err
	}
	warm := t.in.rows / warmShare
	var want [1]struct{ Rows, Warm int64 } // How many results there are: in all, and of the warm-up.
	err = b.query(&want, "ATTACH "+quoted(answer)+" AS kept (READ_ONLY);",
		fmt.Sprintf("SELECT count(*) AS Rows, count(*) FILTER (ID[2:]::BIGINT < %d) AS Warm FROM kept.answer", warm))
	if err != nil || want[0].Warm == 0 {
		return cost{}, cmp.Or(err, errors.New("the warm-up gives no results, so its end cannot be seen: raise -rows"))
	}
	return b.fileToFile(t, f, func(input, output string) (cost, error) {
		name := "run-" + rand.Text()
		folder := filepath.Join(b.work, name)
		defer os.RemoveAll(folder)
		cmds := make([]*exec.Cmd, max(t.cluster.nodes, 1))
		for i := range cmds {
			var err error
			if cmds[i], err = command(name, filepath.Join(folder, strconv.Itoa(i))); err != nil {
				return cost{}, err
			}
		}
		limit := patience + time.Duration(t.in.rows)*patiencePerRow
		ctx, cancel := context.WithTimeoutCause(context.Background(), limit, fmt.Errorf("its results have not all come in %s", limit))
		defer cancel()
		ctx, fail := context.WithCancelCause(ctx)
		defer fail(nil)
		topics, err := b.broker.newTopics(ctx, name, input, output)
		if err != nil {
			return cost{}, err
		}
		defer topics.close()
		var instances []*process
		for _, cmd := range cmds {
			if instance, err := launch(cmd, func(err error) { fail(err) }); err != nil {
				fail(err)
			} else {
				instances = append(instances, instance)
			}
		}
		took, err := topics.through(ctx, warm, want[0].Warm)
		if err == nil {
			took, err = topics.through(ctx, t.in.rows-warm, want[0].Rows)
		}
		err = cmp.Or(context.Cause(ctx), err)
		spent := cost{wall: took * warmShare / (warmShare - 1)}
		for _, instance := range instances {
			if t.profile != "" && instance.cmd.Process.Signal(os.Interrupt) == nil {
				<-instance.exited // Only an orderly end writes it.
			}
			one := instance.kill()
			if spent.cpu, spent.peakBytes = spent.cpu+one.cpu, spent.peakBytes+one.peakBytes; err != nil {
				err = fmt.Errorf("%w\n%.4000s", err, &instance.messages)
			}
		}
		if err != nil {
			return cost{}, err
		}
		return spent, topics.finish(context.WithoutCancel(ctx))
	})
}
