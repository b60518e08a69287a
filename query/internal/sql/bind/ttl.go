package bind

import (
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

const ttlPlace = "the TTL"

// setTTL gives a definition that is not yet in use a TTL, or none.
func (b *binder) setTTL(def *catalog.TableDef, ttl *ast.Stored) {
	if def.TTL = (catalog.TTL{}); ttl == nil {
		return
	}
	if def.Temporary {
		unsupported(ttl.Expr, "a TTL on a temporary table")
	}
	var e rowExpr
	met := b.watching(func() { e, def.TTL.Text, def.TTL.Uses = b.overRow(ttl.Expr, def, onlyVirtual).declare(ttl, ttlPlace) })
	switch t := e.Type(); {
	case met.unsteady != "":
		failAs(sqlstate.InvalidObjectDefinition, ttl.Expr, "a TTL must depend only on the row, and not on %s", met.unsteady)
	case t.Kind != column.KindDate && !t.IsTimestamp():
		failAs(sqlstate.DatatypeMismatch, ttl.Expr, "a TTL is the date or timestamp at which a row expires, such as ts + INTERVAL 30 DAY, and this is %s", t)
	case len(e.mentions) == 0:
		failAs(sqlstate.InvalidObjectDefinition, ttl.Expr, "a TTL must read a column, or all rows would expire together")
	}
}

// deleteExpired binds one step of an expiry, which runs in UTC.
func (b *binder) deleteExpired(s *ast.DeleteExpired) *plan.Query {
	def, _ := b.lookup(exactly(s.Table))
	if def == nil || def.TTL.Text == "" {
		return new(plan.Query)
	}
	r, read := b.readTable(def)
	expired, surely := b.expiredRows(s, def, r.columns)
	if s.Surely {
		if expired = surely; surely == nil {
			return new(plan.Query)
		}
	}
	rowID := b.addRowID(read)
	return &plan.Query{Root: &plan.Delete{Table: def.Name, Input: filtered(read, expired), RowID: rowID}}
}

// monthSlack bounds how far adding months and then taking them away again can move a time, since months differ in length.
const monthSlack = 4 * calendar.MicrosPerDay

// expiredRows returns the condition under which a row has expired. For a time plus an interval it is a bound on the time, so
// that zone maps decide whole row groups. With months no bound is exact: surely is then one that only expired rows pass.
func (b *binder) expiredRows(at ast.Node, def *catalog.TableDef, row []*expr.Column) (expired, surely expr.Expr) {
	ttl := (&rowBinder{binder: b, at: at, def: def, row: row, expands: onlyVirtual}).bind(def.TTL.Text, ttlPlace).Expr
	upTo := func(e expr.Expr, micros int64) expr.Expr {
		if e.Type().Kind != column.KindTimestampTZ {
			e = cast(at, e, column.Timestamp)
		}
		return b.call(at, "<=", e, &expr.Literal{Value: column.NewInt(e.Type(), micros)})
	}
	expired = upTo(ttl, b.Now.UnixMicro())
	moment, lifetime, ok := timePlusInterval(ttl)
	if !ok {
		return expired, nil
	}
	bound := b.Now.UnixMicro() - lifetime.Micros - int64(lifetime.Days)*calendar.MicrosPerDay
	if lifetime.Months == 0 {
		return upTo(moment, bound), nil
	}
	bound = time.UnixMicro(bound).UTC().AddDate(0, -int(lifetime.Months), 0).UnixMicro()
	return expr.And(upTo(moment, bound+2*monthSlack), expired), upTo(moment, bound-2*monthSlack)
}

// timePlusInterval takes apart the sum of a timestamp and a constant interval, each part of which is under a thousand years.
func timePlusInterval(e expr.Expr) (moment expr.Expr, lifetime column.IntervalValue, ok bool) {
	const years = 1000
	sum, ok := expr.Fold(e).(*expr.Call)
	if !ok || sum.Func.Name != "+" || len(sum.Args) != 2 {
		return nil, lifetime, false
	}
	for i, arg := range sum.Args {
		if literal, ok := arg.(*expr.Literal); ok && literal.Value.Type.Kind == column.KindInterval && !literal.Value.IsNull() {
			lifetime = literal.Value.Interval()
			within := func(n, perYear int64) bool { return -years*perYear < n && n < years*perYear }
			return sum.Args[1-i], lifetime, within(int64(lifetime.Months), 12) && within(int64(lifetime.Days), 366) && within(lifetime.Micros, 366*calendar.MicrosPerDay)
		}
	}
	return nil, lifetime, false
}

// encounters are what binding has met that an expression which is kept for later may not be able to bear.
type encounters struct {
	// unsteady, unless empty, describes something that may give another value for the same row.
	unsteady string
	view     bool
}

// watching returns what some work meets.
func (b *binder) watching(work func()) encounters {
	outer := b.met
	defer func() { b.met = outer }()
	b.met = encounters{}
	work()
	return b.met
}

func (b *binder) noteCall(e expr.Expr) {
	if call, ok := e.(*expr.Call); ok && (call.Func.Volatile || call.Func.ReadsEnv && len(call.Args) == 0) {
		b.met.unsteady = "the function " + call.Func.Name
	}
}
