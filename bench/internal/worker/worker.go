// Package worker runs one engine in a process of its own, so that each has its own memory, CPU time
// and build settings. The harness sends it requests, as gob, on standard input.
package worker

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/pprof"
	"time"
)

// Op is what a request asks for.
type Op uint8

// The operations.
const (
	Open         Op = iota // the database at Path
	Close                  // the database
	Exec                   // SQL that has no result
	Drain                  // run SQL and read its rows into Go values
	Fetch                  // Drain, and send the rows back
	Repeat                 // SQL, prepared, as a Series
	StartProfile           // of the CPU, to Path
	StopProfile
)

// The ways into Cairn.
const (
	ViaDriver = "driver"
	ViaSQL    = "sql"
	ViaFrame  = "frame"
	ViaArrow  = "arrow"
	ViaCLI    = "cli"
)

// A Request is one step for a worker.
type Request struct {
	Op  Op
	SQL string
	// Label names the step in a CPU profile.
	Label    string
	Path     string
	Settings Settings
	// Via is the interface through which Cairn's worker reads; its driver if empty.
	Via string
	// Job names a query that has a Frame, or the work of the api suite.
	Job string
	// Rows is how many the workers of the api suite are to make.
	Rows   int
	Series Series
	Keys   []any
}

// Settings are what both engines are opened with.
type Settings struct {
	Threads int
	// MemoryLimit is a size such as 256MiB, or empty for the engine's default.
	MemoryLimit string
	// Files is the directory that SQL may read.
	Files string
}

// Usage is what a request cost.
type Usage struct {
	Wall, CPU time.Duration
	// Peak is the most resident bytes of the process during the request, or zero where unknown.
	Peak int64
	// SerialShare is the part of the time of Cairn's tasks for which one ran alone.
	SerialShare float64
}

// A Response answers a request.
type Response struct {
	Usage
	Result Result
	Err    string
}

// A Handler carries out any request but those for profiles.
type Handler func(context.Context, Request) (Result, error)

// Serve handles requests until standard input ends.
func Serve(name string, handle Handler) {
	if err := serve(os.Stdin, os.Stdout, withProfiles(handle)); !errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr, name, "worker:", err)
		os.Exit(1)
	}
}

func serve(in io.Reader, out io.Writer, handle Handler) error {
	requests, responses := gob.NewDecoder(in), gob.NewEncoder(out)
	for {
		var request Request
		if err := requests.Decode(&request); err != nil {
			return err
		}
		var response Response
		pprof.Do(context.Background(), pprof.Labels("query", request.Label), func(ctx context.Context) {
			var err error
			response.Usage = Measure(func() { response.Result, err = handle(ctx, request) })
			if err != nil {
				response.Err = err.Error()
			}
		})
		if err := responses.Encode(response); err != nil {
			return err
		}
	}
}

func withProfiles(handle Handler) Handler {
	var profile *os.File
	return func(ctx context.Context, request Request) (result Result, err error) {
		switch request.Op {
		case StartProfile:
			if profile, err = os.Create(request.Path); err == nil {
				err = pprof.StartCPUProfile(profile)
			}
			return result, err
		case StopProfile:
			pprof.StopCPUProfile()
			return result, profile.Close()
		}
		return handle(ctx, request)
	}
}
