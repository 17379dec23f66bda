package main

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/cespare/xxhash/v2"
)

//go:embed streams/pom.xml streams/src flink/pom.xml flink/src esper/pom.xml esper/src
var javaFiles embed.FS

// java returns the command that runs the class Job of the peer in that folder, which it builds if its sources are new.
func (b *bench) java(peer string, heapGiB int, args ...string) (*exec.Cmd, error) {
	sources, err := fs.Sub(javaFiles, peer)
	if err != nil {
		return nil, err
	}
	digest := xxhash.New()
	err = fs.WalkDir(sources, ".", func(path string, _ fs.DirEntry, err error) error {
		text, _ := fs.ReadFile(sources, path) // A folder has none.
		_, _ = digest.Write(text)             // It cannot fail.
		return err
	})
	if err != nil {
		return nil, err
	}
	built, err := b.cached(fmt.Sprintf("%s-%x", peer, digest.Sum64()), func(path string) error {
		progress("building the job in bench/%s", peer)
		if err := os.CopyFS(path, sources); err != nil {
			return err
		}
		cmd := exec.Command("mvn", "--batch-mode", "--quiet", "--ignore-transitive-repositories", "compiler:compile", "dependency:copy-dependencies")
		cmd.Dir = path
		if messages, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("cannot build bench/%s, which needs Java 25 and Maven 3.10: %w\n%.4000s", peer, err, messages)
		}
		return nil
	})
	classes := filepath.Join(built, "target", "classes") + string(filepath.ListSeparator) + filepath.Join(built, "target", "dependency", "*")
	return exec.Command("java", append([]string{
		fmt.Sprintf("-Xms%dg", heapGiB), fmt.Sprintf("-Xmx%dg", heapGiB), fmt.Sprintf("-Xmn%dm", heapGiB<<9),
		"-XX:+UseParallelGC", "-XX:+AlwaysPreTouch", "-XX:+UseTransparentHugePages", "-XX:+UseCompactObjectHeaders",
		"--sun-misc-unsafe-memory-access=allow", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", classes, "Job",
	}, args...)...), err
}

// flink runs trend, which is one function there whether Eddy has two windows or a join.
func (b *bench) flink(t trial) (cost, error) {
	return b.fileToFile(t, floats, func(input, output string) (cost, error) {
		cmd, err := b.java("flink", 2, input, output)
		if err != nil {
			return cost{}, err
		}
		return selfTimed(cmd)
	})
}

func (b *bench) esper(t trial) (cost, error) {
	t.in = t.in.plainly()
	return b.fileToFile(t, floats, func(input, output string) (cost, error) {
		// It holds the decoded input.
		cmd, err := b.java("esper", 2+t.in.rows/2_000_000, t.epl, input, output, strconv.FormatBool(t.check))
		if err != nil {
			return cost{}, err
		}
		return selfTimed(cmd)
	})
}
