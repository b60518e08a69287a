package main

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/cairn/cairn/bench/internal/worker"
)

// An engine is a worker process. If that dies or hangs, the next call starts another and reopens the
// database, so that one bad query does not hide the others.
type engine struct {
	name     string
	binary   string
	build    func() error
	settings worker.Settings
	timeout  time.Duration
	database string // empty while none is open
	// environment, unless nil, is that of the next process.
	environment []string

	process   *exec.Cmd
	input     io.Closer
	requests  *gob.Encoder
	responses *gob.Decoder
}

// newEngine compiles its worker on first use, so that a suite without a peer needs no C compiler.
// Cairn's is built without cgo, as its users build it.
func newEngine(name string, cgo bool, c *config) *engine {
	e := &engine{name: name, binary: filepath.Join(c.data, "bin", name), settings: c.settings, timeout: c.timeout}
	e.build = sync.OnceValue(func() error { return goBuild(e.binary, "internal/worker/"+name, cgo) })
	return e
}

// goBuild compiles the command in a folder, with the requirements of that folder's module.
func goBuild(binary, command string, cgo bool) error {
	progress("building %s", command)
	build := exec.Command("go", "build", "-C", command, "-o", binary)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if cgo {
		build.Env = append(os.Environ(), "CGO_ENABLED=1")
	}
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", command, err, output)
	}
	return nil
}

func (e *engine) start() error {
	if err := e.build(); err != nil {
		return err
	}
	process := exec.Command(e.binary)
	process.Stderr, process.Env = os.Stderr, e.environment
	input, err := process.StdinPipe()
	if err != nil {
		return err
	}
	output, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	e.process, e.input, e.requests, e.responses = process, input, gob.NewEncoder(input), gob.NewDecoder(output)
	if e.database != "" {
		_, err = e.call(worker.Request{Op: worker.Open, Path: e.database, Settings: e.settings})
	}
	return err
}

// stop ends the process, and reports how it ended.
func (e *engine) stop() error {
	if e.process == nil {
		return nil
	}
	process := e.process
	e.process = nil
	e.input.Close()
	return process.Wait()
}

func (e *engine) call(request worker.Request) (response worker.Response, err error) {
	if e.process == nil {
		if err := e.start(); err != nil {
			return response, err
		}
	}
	process := e.process.Process
	watchdog := time.AfterFunc(e.timeout, func() { _ = process.Kill() })
	if err = e.requests.Encode(request); err == nil {
		err = e.responses.Decode(&response)
	}
	switch inTime := watchdog.Stop(); {
	case !inTime:
		_ = e.stop()
		return response, fmt.Errorf("%s: no answer in %s", e.name, e.timeout)
	case err != nil:
		return response, fmt.Errorf("%s: the worker ended: %w", e.name, errors.Join(e.stop(), err))
	case response.Err != "":
		return response, fmt.Errorf("%s: %s", e.name, response.Err)
	}
	return response, nil
}

// open opens a database in a fresh process.
func (e *engine) open(path string) (worker.Usage, error) {
	if err := e.close(); err != nil {
		return worker.Usage{}, err
	}
	response, err := e.call(worker.Request{Op: worker.Open, Path: path, Settings: e.settings})
	if err == nil {
		e.database = path
	}
	return response.Usage, err
}

// close closes the database, if one is open, and ends the process.
func (e *engine) close() (err error) {
	if e.database != "" && e.process != nil {
		_, err = e.call(worker.Request{Op: worker.Close})
	}
	e.database = ""
	return errors.Join(err, e.stop())
}

// exec runs statements, and returns what they cost together.
func (e *engine) exec(statements ...string) (total worker.Usage, err error) {
	for _, statement := range statements {
		response, err := e.call(worker.Request{Op: worker.Exec, SQL: statement})
		if err != nil {
			return total, err
		}
		total = worker.Usage{Wall: total.Wall + response.Wall, CPU: total.CPU + response.CPU, Peak: max(total.Peak, response.Peak)}
	}
	return total, nil
}

func (e *engine) fetch(query string) (worker.Result, error) {
	response, err := e.call(worker.Request{Op: worker.Fetch, SQL: query})
	return response.Result, err
}
