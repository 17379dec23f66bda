package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/pprof"
)

const profileVariable = "EDDY_CPU_PROFILE"

// task is what is measured inside a process, for which this command starts itself again.
type task struct {
	Way                    string
	Project, Input, Output string // Without an Output, results are only counted.
	Data                   string // The folder of an engine that stores.
	Rows, Senders          int
	InOrder                bool
}

func (t task) command() (*exec.Cmd, error) {
	self, err := os.Executable()
	text, failure := json.Marshal(t)
	return exec.Command(self, "-child", string(text)), errors.Join(err, failure)
}

// runChild does a task, and prints its result as JSON.
func runChild(text string) error {
	var t task
	if err := json.Unmarshal([]byte(text), &t); err != nil {
		return err
	}
	var result any
	var err error
	switch t.Way {
	case "engine":
		result, err = t.timeEngine()
	case "memory":
		result, err = t.weighEngine()
	case "go":
		result, err = t.timeEmbedded()
	default:
		err = fmt.Errorf("-child has no way %q", t.Way)
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}

// profiling calls work, and profiles only that if the variable names a file.
func profiling(work func() error) error {
	path := os.Getenv(profileVariable)
	if path == "" {
		return work()
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := pprof.StartCPUProfile(file); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	return work()
}
