package db_test

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/internal/calendar"
	q "github.com/cairn/cairn/query"
)

var conversionRounds = flag.Int("conversion-rounds", 1, "how many seeds TestEveryTypeIntoEveryType tries")

var conversionTypes = []column.Type{
	column.Boolean, column.TinyInt, column.SmallInt, column.Integer, column.BigInt, column.HugeInt,
	column.UTinyInt, column.USmallInt, column.UInteger, column.UBigInt, column.Float, column.Double,
	column.Decimal(4, 0), column.Decimal(9, 2), column.Decimal(38, 10), {Kind: column.KindDecimal, Precision: 18, Scale: 3, ScaleOrigin: column.ScaleUnnamed},
	column.Varchar, column.Blob, column.JSON, column.UUID, column.Interval,
	column.Date, column.Time, column.Timestamp, column.TimestampNS, column.TimestampTZ,
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomSpecimen favours the values that lie at the edge of some other type.
func randomSpecimen(r *rand.Rand, t column.Type) specimen {
	switch {
	case t.Class() == column.ClassBytes:
		return randomText(r, t)
	case t.Class() == column.ClassFloat:
		f := oneOf(r, 0, 1, -1, 0.4, 2.75, 1.005, -2.5, 0.00042, 255, 0x1p63, 1e23, 3e38, 1e300, 1e-60, math.Inf(1), math.NaN(),
			float64(r.IntN(2e6))/1000, r.NormFloat64()*1e4, float64(r.Int32()))
		if t.Kind == column.KindFloat {
			f = float64(float32(f))
		}
		return specimen{value: column.NewFloat(t, f)}
	case isNumeric(t):
		return specimen{value: randomExact(r, t)}
	case t.Kind == column.KindUUID:
		return specimen{value: column.NewWide(t, column.Int128{Lo: r.Uint64(), Hi: r.Int64()})}
	case t.Kind == column.KindInterval:
		return specimen{value: column.NewInterval(column.IntervalValue{Months: oneOf[int32](r, 0, 0, 14), Days: oneOf[int32](r, 0, 1), Micros: r.Int64N(1e8) * 1000})}
	case t.Kind == column.KindTime:
		return specimen{value: column.NewInt(t, r.Int64N(calendar.MicrosPerDay))}
	case r.IntN(8) == 0:
		return specimen{value: column.NewInt(t, oneOf[int64](r, 1, -1)*t.Infinity())}
	}
	days := r.Int64N(40_000) - 15_000
	if t.Kind != column.KindTimestampNS && r.IntN(4) == 0 {
		days += 200_000 // beyond TIMESTAMP_NS
	}
	nanos := new(big.Int).Mul(big.NewInt(days), unitOf(column.Date))
	nanos.Add(nanos, big.NewInt(oneOf(r, 0, int64(24*time.Hour-conversionOffset), r.Int64N(int64(24*time.Hour)))))
	return specimen{value: column.NewInt(t, nanos.Div(nanos, unitOf(t)).Int64())}
}

func randomExact(r *rand.Rand, t column.Type) column.Value {
	lo, hi := t.Range()
	for {
		n := new(big.Int).Lsh(big.NewInt(1), oneOf[uint](r, 0, 0, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64, 100))
		n.Add(n, big.NewInt(r.Int64N(3)-1)).Mul(n, big.NewInt(oneOf[int64](r, 1, 1, -1)))
		if n.Mul(n, powerOfTen(int(t.Scale))); t.Scale > 0 && r.IntN(2) == 0 {
			n.Add(n, new(big.Int).Mul(big.NewInt(oneOf(r, 5, r.Int64N(100))), powerOfTen(r.IntN(int(t.Scale)))))
		}
		if held, ok := column.Int128FromBig(n); ok && held.Compare(lo) >= 0 && held.Compare(hi) <= 0 {
			return column.NewWide(t, held)
		}
	}
}

func randomText(r *rand.Rand, t column.Type) specimen {
	spelled := oneOf(r, conversionTypes...)
	if spelled.Class() != column.ClassBytes {
		v := randomSpecimen(r, spelled).value
		text := textOf(v)
		if t.Kind == column.KindJSON && (!isNumeric(spelled) || strings.Contains(text, "n")) {
			text = strconv.Quote(text)
		}
		if t.Kind != column.KindBlob || len(text) != 16 { // which would be the bytes of a UUID
			return specimen{column.NewText(t, text), v}
		}
	}
	switch t.Kind {
	case column.KindBlob:
		return specimen{value: column.NewText(t, oneOf(r, "\xff\x00", "café"))}
	case column.KindJSON:
		return specimen{value: column.NewText(t, `{"a":[1,"é"]}`)}
	}
	return specimen{value: column.NewText(t, oneOf(r, "café", "two words", `{"a":1}`))}
}

// A nesting puts a type, and its values, into a nested type.
type nesting uint8

const (
	flat nesting = iota
	inList
	inStruct
	inMapOfLists
	nestings
)

func (n nesting) sql(t column.Type) string {
	name := t.String()
	if t.ScaleOrigin == column.ScaleUnnamed {
		name = "NUMERIC"
	}
	return fmt.Sprintf([...]string{"%s", "%s[]", "STRUCT(x %s, y VARCHAR)", "MAP(VARCHAR, %s[])"}[n], name)
}

func (n nesting) of(v column.Value) column.Value {
	list, name := column.NewNested(column.List(v.Type), []column.Value{column.NullOf(v.Type), v}), column.NewText(column.Varchar, "k")
	switch n {
	case inList:
		return list
	case inStruct:
		return column.NewNested(column.Struct(column.Field{Name: "x", Type: v.Type}, column.Field{Name: "y", Type: name.Type}), []column.Value{v, name})
	case inMapOfLists:
		t := column.Map(name.Type, list.Type)
		return column.NewNested(t, []column.Value{column.NewNested(t.Element(), []column.Value{name, list})})
	}
	return v
}

// A conversionBench has a table for each type in each nesting, and one value on its way into them.
type conversionBench struct {
	ctx  context.Context
	conn *db.Conn
	pool *sql.Conn
	dir  string

	frame   q.Frame
	scanned any
}

// A way leads into a table. file is the name of the one that it reads, if any.
type way struct {
	name, file string
	carriage
	load func(b *conversionBench, table, path string) error
}

func copyFile(b *conversionBench, table, path string) error {
	_, err := b.conn.Exec(b.ctx, fmt.Sprintf("COPY %s FROM '%s'", table, path))
	return err
}

func importFile(b *conversionBench, table, path string) error {
	_, err := b.conn.Import(b.ctx, table, []string{path}, nil)
	return err
}

type cell[T any] struct{ V T }

// insertAs passes a value in a field of its own Go type, if that is T.
func insertAs[T any](b *conversionBench, table string) (done bool, err error) {
	if v, ok := b.scanned.(T); ok {
		return true, db.InsertColumns(b.ctx, b.conn, table, cell[[]*T]{[]*T{&v}})
	}
	return false, nil
}

var ways = []way{
	{"COPY", "v.csv", asCSV, copyFile},
	{"Import", "v.ndjson", asJSON, importFile},
	{"COPY", "v.parquet", typed, copyFile},
	{"Import", "v.arrow", typed, importFile},
	{"ImportArrow", "", typed, func(b *conversionBench, table, _ string) error {
		rows, err := b.conn.Run(b.ctx, b.frame)
		if err != nil {
			return err
		}
		reader := rows.Arrow(nil)
		defer reader.Release()
		_, err = b.conn.ImportArrow(b.ctx, table, reader, nil)
		return err
	}},
	{"a parameter", "", asGo, func(b *conversionBench, table, _ string) error {
		_, err := b.pool.ExecContext(b.ctx, "INSERT INTO "+table+" VALUES (?)", b.scanned)
		return err
	}},
	{"Insert", "", asGo, func(b *conversionBench, table, _ string) error {
		return db.Insert(b.ctx, b.conn, table, []cell[any]{{b.scanned}})
	}},
	{"InsertColumns", "", asGo, func(b *conversionBench, table, _ string) error {
		for _, insert := range []func(*conversionBench, string) (bool, error){
			insertAs[bool], insertAs[int64], insertAs[uint64], insertAs[float32], insertAs[float64], insertAs[string], insertAs[[]byte], insertAs[time.Time], insertAs[any],
		} {
			if done, err := insert(b, table); done {
				return err
			}
		}
		return nil
	}},
}

func TestEveryTypeIntoEveryType(t *testing.T) {
	store := must(db.Open(db.InMemory, &db.Options{Threads: 1, AnyFile: true}))(t)
	defer closeChecked(t, store)
	pool := sql.OpenDB(store.Connector())
	defer pool.Close()
	b := &conversionBench{ctx: t.Context(), conn: store.Conn(), pool: must(pool.Conn(t.Context()))(t), dir: t.TempDir()}
	defer b.conn.Close()
	defer b.pool.Close()
	must(b.conn.Exec(b.ctx, "SET TimeZone = '"+conversionZone+"'"))(t)
	must(b.pool.ExecContext(b.ctx, "SET TimeZone = '"+conversionZone+"'"))(t)
	for n := range nestings {
		for i, to := range conversionTypes {
			must(b.conn.Exec(b.ctx, fmt.Sprintf("CREATE TABLE t%d_%d (v %s)", n, i, n.sql(to))))(t)
		}
	}
	var counts [ambiguous + 1]int
	for seed := range *conversionRounds {
		r := rand.New(rand.NewPCG(uint64(seed), 17))
		for _, from := range conversionTypes {
			for _, n := range []nesting{flat, flat + 1 + nesting(r.IntN(int(nestings-1)))} {
				b.send(t, r, randomSpecimen(r, from), n, &counts)
			}
		}
	}
	if t.Logf("refused, accepted, left out: %v", counts); counts[accepted] < 1000 || counts[refused] < 1000 {
		t.Errorf("too few conversions of one outcome were tried")
	}
}

// send tries a value on every type: by every way where the types are related, and else by some.
func (b *conversionBench) send(t *testing.T, r *rand.Rand, s specimen, n nesting, counts *[ambiguous + 1]int) {
	value := n.of(s.value)
	b.frame = q.SQL("SELECT ? AS v", value)
	check(t, b.pool.QueryRowContext(b.ctx, "SELECT ?", value).Scan(&b.scanned))
	for _, w := range ways {
		path := filepath.Join(b.dir, w.file)
		if w.file != "" {
			must(b.conn.Export(b.ctx, b.frame, path, nil))(t)
		}
		for i, to := range conversionTypes {
			want, outcome := expectedOf(s, to, w.carriage)
			if outcome == refused && isNumeric(s.value.Type) != isNumeric(to) && r.IntN(4) > 0 {
				continue
			}
			if counts[outcome]++; outcome == ambiguous {
				continue
			}
			table := fmt.Sprintf("t%d_%d", n, i)
			err := w.load(b, table, path)
			got := must(db.ScanAll[column.Value](must(b.conn.Query(b.ctx, "DELETE FROM "+table+" RETURNING v"))(t)))(t)
			what := fmt.Sprintf("%s %s by %s %s into %s", value.Type, value, w.name, w.file, n.sql(to))
			switch {
			case outcome == accepted && (len(got) != 1 || column.Compare(got[0], n.of(want)) != 0 || got[0].String() != n.of(want).String() && to.Class() != column.ClassFloat):
				t.Errorf("%s: got %v and the error %v, want %s", what, got, err, n.of(want))
			case outcome == refused && (err == nil || len(got) > 0):
				t.Errorf("%s: got %v, want an error", what, got)
			case outcome == refused && (!strings.Contains(err.Error(), "column v") || !strings.Contains(err.Error(), w.file)):
				t.Errorf("%s: the error does not name the place: %v", what, err)
			}
		}
	}
}
