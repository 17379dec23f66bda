//go:build !unix

package main

import "os"

// peakBytes returns 0: the system does not report it for a process that has ended.
func peakBytes(*os.ProcessState) int64 { return 0 }
