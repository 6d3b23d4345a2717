// Tandemgen compiles the vertex programs of a Go package for the CPU and for GPUs.
// Put this line in the package, and run go generate after each change to a program:
//
//	//go:generate go run github.com/tandemgraph/tandem/cmd/tandemgen
//
// It writes tandem_gen.go, and tandem_gen_test.go for programs declared in test files.
// Package [github.com/tandemgraph/tandem/vertex] says what a program is.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	"github.com/tandemgraph/tandem/internal/compile"
)

const usage = `usage: tandemgen [-check] [FOLDER]

Compiles the types marked //tandem:program in the Go package in FOLDER (by default
the current one) into tandem_gen.go.

`

func main() {
	check := flag.Bool("check", false, "write nothing, and fail if the generated files are out of date")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() > 1 {
		flag.Usage()
		os.Exit(2)
	}
	dir := "."
	if flag.NArg() == 1 {
		dir = flag.Arg(0)
	}
	run := compile.Write
	if *check {
		run = compile.Check
	}
	if err := run(context.Background(), dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
