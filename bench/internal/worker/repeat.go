package worker

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
)

// A Series is executions of a prepared statement whose one parameter is the key of a numbered row.
type Series struct {
	First, Count int64
	// Among, unless zero, scatters the numbers over that many rows.
	Among   int64
	UUID    bool
	Clients int
	// Reads says that the statement gives one row of a string, an integer and a float.
	Reads bool
}

// uuidFactors make the four words of a row's UUID. Squaring leaves no pattern that an encoding could use.
var uuidFactors = [4]int64{2654435761, 2246822519, 3266489917, 668265263}

const innerPrime, outerPrime = 2147483647, 4294967291

// UUIDDigits is SQL, in all three dialects, for the 32 digits of the UUID of row i.
func UUIDDigits() string {
	text := "printf('%08x%08x%08x%08x'"
	for _, factor := range uuidFactors {
		text += fmt.Sprintf(", (i * %d %% %d) * (i * %[1]d %% %[2]d) %% %[3]d", factor, innerPrime, int64(outerPrime))
	}
	return text + ")"
}

func (s Series) key(number int64) any {
	if s.Among > 0 {
		number = number * uuidFactors[0] % s.Among
	}
	if !s.UUID {
		return number
	}
	var words [4]uint32
	for i, factor := range uuidFactors {
		root := number * factor % innerPrime
		words[i] = uint32(root * root % outerPrime)
	}
	return fmt.Sprintf("%08x-%04x-%04x-%04x-%04x%08x", words[0], words[1]>>16, words[1]&0xffff, words[2]>>16, words[2]&0xffff, words[3])
}

// Keys returns the parameters. The harness makes them, so that the worker's time leaves that out.
func (s Series) Keys() []any {
	keys := make([]any, s.Count)
	for i := range keys {
		keys[i] = s.key(s.First + int64(i))
	}
	return keys
}

// repeat answers with the sum of the integers read, or of the rows changed.
func repeat(ctx context.Context, pool *sql.DB, request Request) (Result, error) {
	pool.SetMaxIdleConns(request.Series.Clients)
	var next, total atomic.Int64
	var clients sync.WaitGroup
	failures := make([]error, request.Series.Clients)
	for i := range failures {
		clients.Go(func() { failures[i] = runClient(ctx, pool, request, &next, &total) })
	}
	clients.Wait()
	return Result{Rows: [][]Cell{{{Text: strconv.FormatInt(total.Load(), 10)}}}}, errors.Join(failures...)
}

// runClient executes the series on one connection, taking the next key from a counter that all clients share. It adds
// the integers read, or the rows changed, to total, by which the engines' answers are compared.
func runClient(ctx context.Context, pool *sql.DB, request Request, next, total *atomic.Int64) error {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	stmt, err := conn.PrepareContext(ctx, request.SQL)
	if err != nil {
		return err
	}
	defer stmt.Close()
	var (
		name string
		n    int64
		x    float64
	)
	for i := next.Add(1) - 1; i < request.Series.Count && err == nil; i = next.Add(1) - 1 {
		var result sql.Result
		if request.Series.Reads {
			err = stmt.QueryRowContext(ctx, request.Keys[i]).Scan(&name, &n, &x)
		} else if result, err = stmt.ExecContext(ctx, request.Keys[i]); err == nil {
			n, err = result.RowsAffected()
		}
		total.Add(n)
	}
	return err
}
