// Package bank is the example project in this folder, as `eddy demo` carries it.
package bank

import "embed"

// Files holds the project, with its tests.
//
//go:embed *.yaml *.csv tests
var Files embed.FS
