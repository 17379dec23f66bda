package main

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

//go:embed streams/pom.xml streams/src
var streamsFiles embed.FS

const (
	// warmShare is the part of the input that goes through before the clock starts: one in so many.
	warmShare   = 10
	resultsFile = "results.jsonl"
	// A run that takes longer than patience, and patiencePerRow for each payment, has lost results.
	patience, patiencePerRow = time.Minute, 50 * time.Microsecond
)

// trial is what the runs of the Kafka benchmark share.
type trial struct {
	*bench
	broker  *broker
	folder  string // Holds the input.
	scratch string
	// want is how many results there are: in all, and of the warm-up.
	want struct{ Rows, Warm int64 }
}

// kafka runs trend from Kafka to Kafka, exactly once, beside Kafka Streams.
func (b *bench) kafka() (err error) {
	in := standardInput(b.rows)
	t := &trial{bench: b, scratch: filepath.Join(b.work, "kafka")}
	if t.folder, err = in.folder(b.work); err != nil {
		return err
	}
	if err := os.RemoveAll(t.scratch); err != nil {
		return err
	}
	defer os.RemoveAll(t.scratch)
	if err := t.buildStreams(); err != nil {
		return err
	}
	progress("working out the exact results")
	err = query(t.folder, &t.want, fmt.Sprintf("SET VARIABLE warm = %d;", b.rows/warmShare),
		jobFile("payments.exact.sql"), jobFile("trend.exact.sql"), jobFile("kafka.exact.sql"))
	if err != nil {
		return err
	}
	if t.want.Warm == 0 {
		return errors.New("the warm-up gives no results, so its end cannot be seen: raise -rows")
	}
	if t.broker, err = startBroker(filepath.Join(t.scratch, "broker")); err != nil {
		return err
	}
	defer t.broker.kill()

	sides := []struct {
		name    string
		command func(name string) (*exec.Cmd, error)
		samples []cost
	}{{name: "Eddy", command: t.eddyCommand}, {name: "Kafka Streams", command: t.streamsCommand}}
	for run := range b.runs {
		for i := range sides {
			side := &sides[i]
			sample, err := t.run(fmt.Sprintf("run-%d-%d", run, i), side.command)
			if err != nil {
				return fmt.Errorf("%s: %w", side.name, err)
			}
			progress("%s took %.2f s", side.name, sample.wall.Seconds())
			side.samples = append(side.samples, sample)
		}
	}

	timed := b.rows - b.rows/warmShare
	table := b.newTable(
		fmt.Sprintf("trend from Kafka to Kafka, exactly once: %s payments in %d partitions, %s results",
			humanize.Comma(int64(b.rows)), partitions, humanize.Comma(t.want.Rows)),
		"Engine\tEvents/s\tTime\tCPU\tPeak")
	costs := make([]cost, len(sides))
	for i, side := range sides {
		costs[i] = medianCost(side.samples)
		fmt.Fprintf(table, "%s\t%.0f\t%s\n", side.name, float64(timed)/costs[i].wall.Seconds(), costs[i].cells())
	}
	fmt.Fprintf(table, `
Eddy's speed is %s that of Kafka Streams. The broker is on the same cores. Neither checks for duplicate ids.
Start-up is left out: each has first committed the results of the first %s payments, which warms the JVM.
The other %s wait in one open transaction. Time runs from its commit to that of the last result.
CPU and Peak are the whole process's, start-up included, without the broker's. The JVM's heap is fixed at 2 GiB.
In every run, a read-committed consumer saw the rows of an exact query, each once and in every digit.
`, ratio(costs[1].wall, costs[0].wall), humanize.Comma(int64(b.rows-timed)), humanize.Comma(int64(timed)))
	return table.Flush()
}

// run times one contender on topics of its own, and checks its results.
func (t *trial) run(name string, command func(name string) (*exec.Cmd, error)) (spent cost, err error) {
	limit := patience + time.Duration(t.rows)*patiencePerRow
	ctx, cancel := context.WithTimeoutCause(context.Background(), limit, fmt.Errorf("its results have not all come in %s", limit))
	defer cancel()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer os.RemoveAll(filepath.Join(t.scratch, name))

	topics, err := t.broker.newTopics(ctx, name, filepath.Join(t.folder, inputFile), filepath.Join(t.folder, resultsFile))
	if err != nil {
		return cost{}, err
	}
	defer topics.close()
	cmd, err := command(name)
	if err != nil {
		return cost{}, err
	}
	contender, err := launch(cmd, func(err error) { fail(err) })
	if err != nil {
		return cost{}, err
	}
	wall, err := t.measure(ctx, topics)
	err = cmp.Or(context.Cause(ctx), err)
	spent = contender.kill()
	if spent.wall = wall; err != nil {
		return cost{}, fmt.Errorf("%w\n%.4000s", err, &contender.messages)
	}

	if err := topics.finish(context.WithoutCancel(ctx)); err != nil {
		return cost{}, err
	}
	var wrong struct{ Missing, Extra int64 }
	if err := query(t.folder, &wrong, jobFile("kafka.check.sql")); err != nil {
		return cost{}, err
	}
	results := filepath.Join(t.folder, resultsFile)
	if wrong.Missing+wrong.Extra > 0 {
		return cost{}, fmt.Errorf("%s lacks %d of the exact query's %d rows, and has %d others", results, wrong.Missing, t.want.Rows, wrong.Extra)
	}
	return spent, os.Remove(results)
}

func (t *trial) measure(ctx context.Context, topics *topics) (time.Duration, error) {
	through := func(payments int, results int64) (time.Duration, error) {
		if err := topics.stage(ctx, payments); err != nil {
			return 0, err
		}
		began := time.Now()
		if err := topics.release(ctx); err != nil {
			return 0, err
		}
		ended, err := topics.await(ctx, results)
		return ended.Sub(began), err
	}
	warm := t.rows / warmShare
	if _, err := through(warm, t.want.Warm); err != nil {
		return 0, err
	}
	return through(t.rows-warm, t.want.Rows)
}

func (t *trial) eddyCommand(name string) (*exec.Cmd, error) {
	project := filepath.Join(t.scratch, name+".yaml")
	text := jobFile("payment.yaml") + "consume: Payments\n---\n" + jobFile("trend-windows.yaml") + "---\n" +
		strings.NewReplacer("$broker", t.broker.address, "$input", inputTopic(name), "$output", outputTopic(name)).Replace(jobFile("kafka.yaml"))
	cmd := exec.Command(t.eddy, "serve", project, "--data", filepath.Join(t.scratch, name), "--listen", "127.0.0.1:0")
	return cmd, os.WriteFile(project, []byte(text), 0o644)
}

func (t *trial) buildStreams() error {
	progress("building the Kafka Streams job")
	if err := os.CopyFS(t.scratch, streamsFiles); err != nil {
		return err
	}
	cmd := exec.Command("mvn", "--batch-mode", "--quiet", "compiler:compile", "dependency:copy-dependencies")
	cmd.Dir = filepath.Join(t.scratch, "streams")
	if messages, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build the Kafka Streams job, which needs Java 25 and Maven 3.10: %w\n%.4000s", err, messages)
	}
	return nil
}

func (t *trial) streamsCommand(name string) (*exec.Cmd, error) {
	built := filepath.Join(t.scratch, "streams", "target")
	classes := filepath.Join(built, "classes") + string(filepath.ListSeparator) + filepath.Join(built, "dependency", "*")
	return exec.Command("java", "-Xms2g", "-Xmx2g", "-Xmn1g", "-XX:+UseParallelGC", "-XX:+AlwaysPreTouch", "-XX:+UseTransparentHugePages",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", classes,
		"Job", t.broker.address, name, inputTopic(name), outputTopic(name), filepath.Join(t.scratch, name)), nil
}
