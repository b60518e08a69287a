// Command cairn runs SQL on a Cairn database, moves files in and out of it, and looks after it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/cairn/cairn/column/texttable"
	"github.com/cairn/cairn/internal/buildinfo"
)

// An app has what all commands share.
type app struct {
	in       io.Reader
	out      *output
	log      io.Writer
	progress *progress

	memoryLimit string
	threads     int
	readOnly    bool
}

// exitInterrupted is the status that shells give a command that Ctrl-C ended.
const exitInterrupted = 130

func main() { os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

func run(args []string, in io.Reader, out, log io.Writer) (status int) {
	a := &app{in: in, log: log, progress: &progress{log: log}}
	a.out = newOutput(out, a.progress)
	root := a.rootCommand()
	root.SetArgs(shieldComments(args))
	err := root.ExecuteContext(context.Background())
	if err == nil {
		return 0
	}
	a.printError(err)
	if errors.Is(err, context.Canceled) {
		return exitInterrupted
	}
	return 1
}

// shieldComments keeps SQL that begins with a comment from being taken for a flag.
func shieldComments(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "--") && strings.ContainsAny(name, " \n") {
			args[i] = " " + arg
		}
	}
	return args
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "cairn",
		Short: "An embedded column store",
		Long: "Cairn is an embedded column store. DB is a directory, or :memory: for a database that ends with the command.\n" +
			"Results go to standard output; progress and errors go to standard error.",
		Example: `  cairn import shop.cairn orders orders.csv
  cairn sql shop.cairn "SELECT product, sum(total) FROM orders GROUP BY product"
  cairn export shop.cairn orders orders.parquet`,
		Version:       buildinfo.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.out)
	root.SetErr(a.log)
	root.PersistentFlags().StringVar(&a.memoryLimit, "memory-limit", "", "`size` of memory to use at most, such as 512MiB (default: a quarter of what there is)")
	root.PersistentFlags().IntVar(&a.threads, "threads", 0, "workers for each statement (default: one for each core)")
	root.PersistentFlags().BoolVar(&a.readOnly, "read-only", false, "change nothing in the database, and share it with other readers")
	root.AddCommand(a.sqlCommand(), a.importCommand(), a.exportCommand(), a.inspectCommand(), a.serveCommand(), a.checkCommand(), a.backupCommand(), a.restoreCommand(), a.salvageCommand(), a.vacuumCommand())
	return root
}

// arguments accepts from least to most arguments, and otherwise shows what they are.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("%s given; usage: %s", texttable.Counted(int64(len(args)), "argument"), cmd.UseLine())
		}
		return nil
	}
}

// interruptible returns a context that Ctrl-C ends. A second Ctrl-C ends the process.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func (a *app) printError(err error) {
	if errors.Is(err, context.Canceled) {
		a.note("cairn: interrupted")
		return
	}
	a.note("cairn: %v", err)
}

// note writes a line to standard error. It may quote files and values, so it is made harmless.
func (a *app) note(format string, args ...any) {
	a.progress.hide()
	fmt.Fprintln(a.log, strings.Map(texttable.Harmless, fmt.Sprintf(format, args...)))
}

// terminalWidth returns the columns of the terminal that a stream is, or zero if it is none.
func terminalWidth(stream any) int {
	file, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}
