package clients

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func psql(t *testing.T, store database, args ...string) *exec.Cmd {
	need(t, "psql", "--version")
	command := exec.Command("psql", append([]string{"-X", "-A", "-v", "ON_ERROR_STOP=1", "-h", store.Dir(), "-p", "5432", "-U", "anyone"}, args...)...)
	command.Dir, command.Env = t.TempDir(), append(os.Environ(), "LC_ALL=C")
	return command
}

func TestPsql(t *testing.T) {
	command := psql(t, shopDatabase(t), "-t")
	command.Stdin = strings.NewReader(`\dn
		\dt
		\dv
		\di
		\pset tuples_only off
		\d people
		\d orders
		\d spending
		\copy (SELECT email, tags, photo FROM people) to 'people.csv' csv header
		DELETE FROM people;
		\copy people (email, tags, photo) from 'people.csv' csv header
		SELECT email, tags, photo, 7 / 2 AS half FROM people ORDER BY photo DESC;`)
	expectOutput(t, command, "psql.txt")

	// The columns of this list differ from one release of psql to the next.
	if output, err := psql(t, served(t), "-t", "-l").CombinedOutput(); err != nil || !strings.HasPrefix(string(output), "cairn|cairn|UTF8|") {
		t.Errorf("%v: %s", err, output)
	}
}

func TestPsqlInterrupt(t *testing.T) {
	command := psql(t, served(t), "-c", `\echo begun`, "-c", "SELECT count(*) FROM range(1000000000000) r(n) WHERE hash(n) = 1")
	var errs strings.Builder
	command.Stderr = &errs
	output, err := command.StdoutPipe()
	check(t, err)
	check(t, command.Start())
	_, err = bufio.NewReader(output).ReadString('\n')
	check(t, err)
	ended := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, output)
		close(ended)
	}()
	// A request that comes before the statement does nothing, so it is repeated.
	for running := true; running; {
		select {
		case <-ended:
			running = false
		case <-time.After(500 * time.Millisecond):
			_ = command.Process.Signal(os.Interrupt) // it may have just ended
		}
	}
	if err := command.Wait(); err == nil || !strings.Contains(errs.String(), "cancelled at the client's request") {
		t.Errorf("%v: %s", err, errs.String())
	}
}

// Debian's packages are for its own Python, which need not be the first on the path.
const python, jdbc = "/usr/bin/python3", "/usr/share/java/postgresql.jar"

func TestPsycopg(t *testing.T) {
	need(t, python, "-c", "import psycopg")
	expectOutput(t, exec.Command(python, "testdata/use_psycopg.py", shopDatabase(t).Dir()), "psycopg.txt")
}

func TestJDBC(t *testing.T) {
	need(t, "javac", "-version")
	need(t, "test", "-e", jdbc)
	address := shopDatabase(t).server.Addr().String()
	expectOutput(t, exec.Command("java", "-Duser.timezone=UTC", "-cp", jdbc, "testdata/UseJdbc.java", address, password), "jdbc.txt")
}
