package expr

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/query/internal/function"
)

var (
	money  = column.Decimal(15, 2)
	layout = []*Column{
		{0, "n", column.Integer}, {1, "m", column.BigInt}, {2, "price", money}, {3, "x", column.Double}, {4, "s", column.Varchar},
		{5, "d", column.Date}, {6, "ts", column.Timestamp}, {7, "b", column.Boolean}, {8, "t", column.TinyInt}, {9, "l", column.List(column.Integer)},
		{10, "u", column.Varchar},
	}
	n, m, price, x, s, d, ts, b, tiny, list = layout[0], layout[1], layout[2], layout[3], layout[4], layout[5], layout[6], layout[7], layout[8], layout[9]
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fn(name string, args ...Expr) Expr { return must(NewCall(name, function.Settings{}, args...)) }

func literal(t column.Type, text string) Expr {
	return &Literal{Value: must(column.ParseValue(t, text, nil)), Untyped: t.Kind == column.KindInteger || t.Kind == column.KindVarchar}
}

func integer(text string) Expr { return literal(column.Integer, text) }
func text(text string) Expr    { return literal(column.Varchar, text) }
func in(args ...Expr) Expr     { return &In{Args: must(Unify(args))} }

var words = []string{"b", "", "a", "ab", "abc", "é", "7"}

// wordDictionary is the unique dictionary of words.
type wordDictionary struct{ column.Dictionary }

func (wordDictionary) Unique() bool { return true }

func (wordDictionary) Lookup(word []byte) (uint32, bool) {
	code := slices.Index(words, string(word))
	return uint32(code), code >= 0
}

var allWords = func() column.Dictionary {
	entries := column.NewVector(column.Varchar, len(words))
	for code, word := range words {
		entries.SetBytes(code, []byte(word))
	}
	return wordDictionary{vecops.NewDictionary(vecops.NewDictionaryID(), entries)}
}()

func encode(values []column.Value) *column.Vector {
	codes := column.NewVector(column.BigInt, len(values))
	for row, v := range values {
		if codes.SetValue(row, column.NewInt(column.BigInt, int64(slices.Index(words, v.Text())))); v.IsNull() {
			codes.SetNull(row)
		}
	}
	coded := codes.Narrowed(new(column.Vector))
	coded.SetDictionary(column.Varchar, allWords)
	return coded
}

// A generator makes values that often collide, and expressions that often share their parts.
type generator struct {
	*rand.Rand
	made map[string][]Expr
}

func pick[T any](g *generator, options ...T) T { return options[g.IntN(len(options))] }

func (g *generator) value(t column.Type) column.Value {
	small := g.Int64N(12) - 3
	switch {
	case g.IntN(8) == 0:
		return column.NullOf(t)
	case t.Kind == column.KindVarchar:
		return column.NewText(t, pick(g, words...))
	case t.Kind == column.KindBoolean:
		return column.NewBool(small > 2)
	case t.Kind == column.KindDate:
		return column.NewInt(t, small*100)
	case t.Kind == column.KindTimestamp:
		return column.NewInt(t, small*100*calendar.MicrosPerDay+g.Int64N(2))
	case t.Kind == column.KindDecimal:
		return column.NewInt(t, small*50)
	case t.IsNested() || g.IntN(40) == 0:
		return columntest.RandomValue(g.Rand, t)
	case t.Kind == column.KindDouble:
		return column.NewFloat(t, float64(small)/2)
	}
	return column.NewInt(t, small)
}

var families = map[string][]*Column{"number": {n, m, price, x, tiny}, "text": {s, layout[10]}, "time": {d, ts}, "truth": {b}, "list": {list}}

func (g *generator) constant(family string) Expr {
	return &Literal{Value: g.value(pick(g, families[family]...).Of)}
}

func (g *generator) expr(family string, depth int) Expr {
	switch {
	case depth == 0 && g.IntN(3) == 0:
		return g.constant(family)
	case depth == 0:
		return pick(g, families[family]...)
	case len(g.made[family]) > 0 && g.IntN(4) == 0:
		return pick(g, g.made[family]...)
	}
	e := g.compound(family, func(family string) Expr { return g.expr(family, g.IntN(depth)) })
	g.made[family] = append(g.made[family], e)
	return e
}

func (g *generator) compound(family string, part func(string) Expr) Expr {
	other := pick(g, "number", "number", "text", "time", "truth")
	switch caseStep := g.IntN(10); {
	case caseStep == 0 || family == "list":
		results := must(Unify([]Expr{part(family), part(family), part(family)}))
		return &Case{Parts: []Expr{part("truth"), results[0], part("truth"), results[1], results[2]}}
	case caseStep == 1:
		return &Coalesce{Args: must(Unify([]Expr{part(family), part(family), part(family)}))}
	case family == "number" && caseStep == 2:
		return pick(g, fn("year", part("time")), must(NewCast(part("text"), column.Integer, false)), fn("list_extract", part("list"), integer("1")))
	case family == "number":
		return fn(pick(g, "+", "-", "*", "//", "%"), part(family), part(family))
	case family == "text":
		return fn("||", fn("upper", part(family)), part(family))
	case family == "time":
		return fn("date_trunc", text("month"), part(family))
	case caseStep < 5:
		return &Logic{Or: g.IntN(2) == 0, Terms: []Expr{part(family), part(family), part(family)}[:2+g.IntN(2)]}
	case caseStep == 5:
		return pick(g, fn("not", part(family)), fn(pick(g, "isnull", "isnotnull"), part(other)))
	case caseStep == 6:
		return in(part(other), g.constant(other), g.constant(other), pick(g, part(other), g.constant(other)))
	case caseStep == 7 && other == "text":
		return fn("~~", part(other), text(pick(g, "a%", "ab", "a_%", "%b%", "é%", "a%c")))
	}
	sides := []Expr{part(other), pick(g, part(other), g.constant(other))}
	swap := g.IntN(2)
	return fn(pick(g, "=", "<>", "<", "<=", ">", ">=", "is distinct from", "is not distinct from"), sides[swap], sides[1-swap])
}

// interpret is the plain meaning of an expression for one row.
func interpret(e Expr, row []column.Value) (v column.Value, err error) {
	switch e := e.(type) {
	case *Column:
		return row[e.ID], nil
	case *Literal:
		return e.Value, nil
	case *Call:
		args := make([]column.Value, len(e.Args))
		for i, arg := range e.Args {
			if args[i], err = interpret(arg, row); err != nil {
				return v, err
			}
		}
		return e.Func.Apply(args, nil)
	case *Logic:
		result := column.NewBool(!e.Or)
		for _, term := range e.Terms {
			if v, err = interpret(term, row); err != nil || !v.IsNull() && v.Bool() == e.Or {
				return v, err
			} else if v.IsNull() {
				result = v
			}
		}
		return result, nil
	case *Case:
		parts := e.Parts
		for ; len(parts) > 1; parts = parts[2:] {
			if v, err = interpret(parts[0], row); err != nil {
				return v, err
			} else if v.Bool() {
				return interpret(parts[1], row)
			}
		}
		return interpret(parts[0], row)
	case *Coalesce:
		for _, arg := range e.Args {
			if v, err = interpret(arg, row); err != nil || !v.IsNull() {
				break
			}
		}
		return v, err
	}
	args, either := e.Children(), &Logic{Or: true}
	for _, item := range args[1:] {
		if _, err = interpret(item, row); err != nil { // the items may be tried in any order
			return v, err
		}
		either.Terms = append(either.Terms, &Call{Func: function.Comparison(function.OpEqual, item.Type()), Args: []Expr{args[0], item}})
	}
	return interpret(either, row)
}

// batch returns rows in random forms. Those on which an expression fails are dead.
func (g *generator) batch(exprs []Expr) (batch *column.Batch, rows, want [][]column.Value) {
	batch = &column.Batch{Len: pick(g, 1, 20, 70)}
	batch.Live, rows = bitmap.New(batch.Len), make([][]column.Value, batch.Len)
	for _, c := range layout {
		values := make([]column.Value, batch.Len)
		for i := range values {
			values[i] = g.value(c.Of)
		}
		v := pick(g, columntest.Forms(c.Of, values)...)
		if c.Of.Kind == column.KindVarchar && g.IntN(2) == 0 {
			v = encode(values)
		}
		if g.IntN(8) == 0 {
			v.ResetConstant(values[0], batch.Len)
		}
		batch.Columns = append(batch.Columns, v)
		for i := range rows {
			rows[i] = append(rows[i], v.Value(i))
		}
	}
	want = make([][]column.Value, batch.Len)
	for i, row := range rows {
		batch.Live.Set(i)
		for _, e := range exprs {
			v, err := interpret(e, row)
			if want[i] = append(want[i], v); err != nil {
				batch.Live.Clear(i)
			}
		}
	}
	if batch.Live.Count() == batch.Len {
		batch.Live = nil
	}
	return batch, rows, want
}

func TestRandomExpressions(t *testing.T) {
	for seed := range uint64(500) {
		g := &generator{rand.New(rand.NewPCG(seed, 1)), map[string][]Expr{}}
		exprs := []Expr{g.expr("truth", 4), g.expr(pick(g, "number", "text", "time", "list"), 4), g.expr("truth", 3)}
		bound := slices.Clone(exprs)
		for i := range bound[:seed%2*3] {
			bound[i] = Bind(exprs[i], new(Env))
		}
		program, matcher := must(Compile(bound, layout, nil)), must(CompileMatcher(bound[0], layout, nil))
		for range 3 {
			batch, _, want := g.batch(exprs)
			keep := batch.LiveCopy(nil)
			out, err := program.Eval(batch)
			if err == nil {
				err = matcher.Match(batch, keep)
			}
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			for row := range batch.LiveCopy(nil).Rows() {
				for i, v := range out {
					if got := v.Value(row); column.Compare(got, want[row][i]) != 0 || !v.Type.Equal(exprs[i].Type()) {
						t.Fatalf("seed %d, row %d: %s = %s, want %s", seed, row, String(bound[i]), got, want[row][i])
					}
				}
				if keep.Has(row) != want[row][0].Bool() {
					t.Fatalf("seed %d, row %d: matching %s disagrees with its value, %s", seed, row, String(bound[0]), want[row][0])
				}
			}
		}
	}
}

func TestRandomDomains(t *testing.T) {
	found := 0
	for seed := range uint64(4000) {
		g := &generator{rand.New(rand.NewPCG(seed, 2)), map[string][]Expr{}}
		e := g.expr("truth", 1+g.IntN(3))
		c, domain, exact := DomainOf(Bind(e, new(Env)))
		if c == nil {
			continue
		}
		found++
		batch, rows, want := g.batch([]Expr{e})
		for row := range batch.LiveCopy(nil).Rows() {
			v := rows[row][c.ID]
			inside := v.IsNull() && domain.Null || !v.IsNull() && has(domain, v)
			if passes := want[row][0].Bool(); passes && !inside || exact && inside && !passes {
				t.Fatalf("seed %d: %s is %s for %s, but its domain is %+v, exact %t", seed, String(e), want[row][0], v, domain, exact)
			}
		}
	}
	if found < 500 {
		t.Errorf("only %d predicates had a domain", found)
	}
}

func TestComparisonsLeaveTheColumnBare(t *testing.T) {
	for _, test := range []struct {
		e    Expr
		want string
	}{
		{fn("<", price, integer("24")), "(price < 24.00)"},
		{fn("<=", price, literal(column.Decimal(4, 3), "0.055")), "(price <= 0.05)"},
		{fn("=", price, literal(column.Double, "0.07")), "(price = 0.07)"},
		{fn(">", n, literal(column.Decimal(2, 1), "-1.5")), "(n > -2)"},
		{fn("=", n, &Param{Of: column.BigInt}), "(n = 7)"},
		{fn("<", tiny, integer("1000")), "(t <= 127)"},
		{fn("<=", d, fn("-", literal(column.Date, "1998-12-01"), literal(column.Interval, "90 days"))), "(d <= '1998-09-02'::DATE)"},
		{fn(">", literal(column.Timestamp, "1998-12-01 10:00:00"), d), "(d <= '1998-12-01'::DATE)"},
		{fn(">=", ts, literal(column.TimestampTZ, "1998-12-01 10:00:00+01")), "(ts >= '1998-12-01 09:00:00'::TIMESTAMP)"},
		{in(n, &Param{Of: column.BigInt}, literal(column.BigInt, "5000000000")), "(n IN (7))"},
	} {
		bound := Bind(test.e, &Env{Params: []column.Value{column.NewInt(column.BigInt, 7)}})
		if _, _, exact := DomainOf(bound); String(bound) != test.want || Fallible(bound) || !exact {
			t.Errorf("%s became %s, want %s, infallible and exact", String(test.e), String(bound), test.want)
		}
	}
}

func TestDomainsThroughFunctions(t *testing.T) {
	for _, test := range []struct {
		e        Expr
		min, max string
	}{
		{fn("=", fn("year", d), integer("1995")), "1995-01-01", "1996-01-01"},
		{fn("=", must(NewCast(ts, column.Date, false)), text("1995-03-04")), "1995-03-04 00:00:00", "1995-03-05 00:00:00"},
		{fn("=", fn("date_trunc", text("month"), ts), text("1995-03-01")), "1995-03-01 00:00:00", "1995-04-01 00:00:00"},
		{fn("<", price, literal(column.Double, "0.055")), "NULL", "0.06"},
		{fn("~~", s, text("ab%")), "ab", "ac"},
	} {
		c, domain, exact := DomainOf(Bind(test.e, new(Env)))
		if c == nil || !exact || domain.Min.String() != test.min || domain.Max.String() != test.max || domain.MinOpen || !domain.MaxOpen {
			t.Errorf("%s has the domain %+v, exact %t; want from %s up to %s", String(test.e), domain, exact, test.min, test.max)
		}
	}
}

func TestOnlyRowsThatReachAnErrorRaiseIt(t *testing.T) {
	batch := columntest.Batch(column.Schema{{Type: n.Of}}, [][]column.Value{{column.NewInt(n.Of, 0)}, {column.NewInt(n.Of, 2)}})
	quotient := fn("//", integer("6"), n)
	guarded := &Case{Parts: []Expr{fn("<>", n, integer("0")), quotient, integer("-1")}}
	if out := must(must(Compile([]Expr{guarded}, layout, nil)).Eval(batch))[0]; out.Int(0) != -1 || out.Int(1) != 3 {
		t.Errorf("got %d and %d, want -1 and 3", out.Int(0), out.Int(1))
	}
	if _, err := must(Compile([]Expr{guarded, quotient}, layout, nil)).Eval(batch); err == nil || !strings.Contains(err.Error(), "division by zero in (6 // 0)") {
		t.Errorf("got %v, want a division by zero", err)
	}
}

func TestLongInLists(t *testing.T) {
	for _, step := range []int64{3, 1 << 30} {
		args, rows := []Expr{m}, make([][]column.Value, 500)
		for i := range int64(100_000) {
			args = append(args, &Literal{Value: column.NewInt(m.Of, (i-50)*step)})
		}
		for i := range rows {
			rows[i] = []column.Value{column.NewInt(m.Of, int64(i*i)*step+int64(i%2))}
		}
		batch := columntest.Batch(column.Schema{{Type: m.Of}}, rows)
		out := must(must(Compile([]Expr{in(args...)}, layout[1:], nil)).Eval(batch))[0]
		for i := range rows {
			if want := i%2 == 0 && i*i < 99_950; out.Value(i).Bool() != want {
				t.Fatalf("%s is in the list: got %t", rows[i][0], !want)
			}
		}
	}
}

// typical returns expressions like those of analytic queries, and a batch of narrow and coded vectors for them.
func typical() (map[string]Expr, []*Column, *column.Batch) {
	discount, tax, received := &Column{20, "discount", money}, &Column{21, "tax", money}, &Column{22, "received", column.Date}
	columns, batch := []*Column{price, discount, tax, d, received, s}, &column.Batch{Len: column.BatchRows}
	r := rand.New(rand.NewPCG(1, 1))
	for i, limits := range [][2]int64{{90_000, 10_000_000}, {0, 11}, {0, 9}, {8000, 2500}, {8030, 2500}, {0, 3}} {
		values := make([]column.Value, batch.Len)
		for row := range values {
			values[row] = column.NewInt(column.BigInt, limits[0]+r.Int64N(limits[1]))
		}
		v := column.VectorOf(column.BigInt, values...).Narrowed(new(column.Vector))
		v.Type, batch.Columns = columns[i].Of, append(batch.Columns, v)
	}
	word := func(text string) column.Value { return column.NewText(s.Of, text) }
	batch.Columns[5].SetDictionary(s.Of, vecops.NewDictionary(vecops.NewDictionaryID(), column.VectorOf(s.Of, word("oak"), word("ash"), word("elm"))))
	net := fn("*", price, fn("-", integer("1"), discount))
	return map[string]Expr{
		"product": fn("*", net, fn("+", integer("1"), tax)),
		"less":    fn("<", d, received),
		"year":    fn("year", d),
		"upper":   fn("upper", s),
		"in":      in(s, text("oak"), text("elm")),
		"case":    &Case{Parts: []Expr{fn("~~", s, text("%a%")), net, must(NewCast(integer("0"), net.Type(), false))}},
	}, columns, batch
}

func TestTypicalExpressionsStayNarrowAndDoNotAllocate(t *testing.T) {
	exprs, columns, batch := typical()
	for name, e := range exprs {
		program := must(Compile([]Expr{e}, columns, nil))
		for range 10 {
			must(program.Eval(batch))
		}
		if allocations := testing.AllocsPerRun(5, func() { must(program.Eval(batch)) }); allocations > 0 || !must(program.Eval(batch))[0].HasOffsets() {
			t.Errorf("%s: %v allocations a batch, form %d", name, allocations, must(program.Eval(batch))[0].Form)
		}
	}
}

func BenchmarkTypical(b *testing.B) {
	exprs, columns, batch := typical()
	for name, e := range exprs {
		b.Run(name, func(b *testing.B) {
			program := must(Compile([]Expr{e}, columns, nil))
			for b.Loop() {
				must(program.Eval(batch))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch.Len), "ns/row")
		})
	}
}

func BenchmarkPointQuery(b *testing.B) {
	e, env := fn("=", m, &Param{Of: column.BigInt}), &Env{Params: []column.Value{column.NewInt(column.BigInt, 7)}}
	b.ReportAllocs()
	for b.Loop() {
		bound := Bind(e, env)
		DomainOf(bound)
		must(CompileMatcher(bound, layout, env))
	}
}
