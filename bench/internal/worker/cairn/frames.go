package main

import (
	"time"

	"github.com/cairn/cairn/column"
	q "github.com/cairn/cairn/query"
)

var (
	w, d, bands = q.Table("w"), q.Table("d"), q.Table("bands")
	c           = q.Col
)

// frames spells the wide suite's queries, by name, in the fluent API. Building one counts in its time.
var frames = map[string]func() q.Frame{
	"count":        func() q.Frame { return w.Agg(q.Count(), c("small").Count(), c("note").Count()) },
	"filter-point": func() q.Frame { return w.Filter(c("id").Eq(777)).Select(q.Cols("num", "name", "price")...) },
	"filter-range": func() q.Frame {
		return w.Filter(c("small").Between(-100, 4000)).Filter(c("dbl").Lt(9000)).Agg(q.Count(), c("num").Sum())
	},
	"filter-or": func() q.Frame { return countWhere(c("tiny").Eq(3).Or(c("num").Lt(5000)).Or(c("tag").Eq("corla"))) },
	"filter-in": func() q.Frame {
		return countWhere(c("num").Mod(1000).In(1, 5, 77, 300, 512, 999).And(c("tag").NotIn("corla", "fila")))
	},
	"filter-null":    func() q.Frame { return countWhere(c("small").IsNull().And(c("flag").DistinctFrom(true))) },
	"filter-columns": func() q.Frame { return countWhere(c("dbl").Gt(c("price")).And(c("small").Lt(c("tiny")))) },
	"filter-text":    func() q.Frame { return countWhere(c("note").Ge("hu").And(c("note").Lt("kel"))) },
	"filter-uuid": func() q.Frame {
		return countWhere(c("uid").Lt(q.Lit("20000000-0000-0000-0000-000000000000").Cast(column.UUID)))
	},
	"filter-blob": func() q.Frame {
		return w.Filter(c("bin").Gt([]byte("m"))).Agg(q.Count(), q.Call("octet_length", c("bin")).Sum())
	},
	"limit": func() q.Frame { return w.Filter(c("tiny").Gt(50)).Slice(100, 100).Agg(q.Count()) },
	"integer-math": func() q.Frame {
		return sums(c("num").Cast(column.BigInt).Mul(c("tiny")).Add(c("small")), c("num").IntDiv(c("tiny")), c("big").Mod(1000))
	},
	"bits": func() q.Frame {
		return w.Agg(c("num").BitAnd(255).Sum(), c("big").Xor(c("id")).ShiftRight(7).Max(), c("num").BitOr(c("tiny")).Sum())
	},
	"unsigned": func() q.Frame { return w.Agg(c("unsigned").Max(), c("unsigned").IntDiv(3).Sum()) },
	"hugeint":  func() q.Frame { return sums(c("big").Cast(column.HugeInt).Mul(c("num"))) },
	"float-math": func() q.Frame {
		return w.Agg(c("dbl").Mul(c("single")).Add(1).Sum(), c("dbl").Div(c("num")).Avg(), c("dbl").Sub(500).Abs().Max())
	},
	"float-functions": func() q.Frame {
		return sums(c("dbl").Sqrt(), c("num").Ln(), c("single").Cast(column.Double).Pow(1.5), c("dbl").Sin().Add(2))
	},
	"round": func() q.Frame { return sums(c("dbl").Round(1), c("dbl").Floor(), c("price").Round(0)) },
	"decimal": func() q.Frame {
		return w.Agg(c("price").Mul(q.Lit("0.93").Cast(column.Decimal(3, 2))).Add(c("tiny")).Sum(), c("price").Avg())
	},
	"wide-decimal": func() q.Frame {
		return w.Filter(c("vast").Gt(1000000000000)).Agg(c("vast").Add(c("price")).Sum(), c("vast").Min())
	},
	"case": func() q.Frame {
		return sums(q.When(c("tiny").Lt(20), c("num")).When(c("flag"), c("small")).Otherwise(0))
	},
	"case-text": func() q.Frame {
		return w.GroupBy(q.When(c("num").Lt(1000), "low").When(c("num").Lt(500000), c("tag")).Otherwise("high").As("c")).Agg(q.Count())
	},
	"coalesce": func() q.Frame {
		return w.Agg(q.Coalesce(c("small"), c("fk"), 0).Sum(), c("tiny").NullIf(7).Count(), q.Greatest(c("num"), c("small"), c("fk")).Sum())
	},
	"cast-numbers": func() q.Frame {
		return sums(c("dbl").Cast(column.BigInt), c("num").Cast(column.Double), c("single").Cast(column.Decimal(10, 3)))
	},
	"cast-from-text": func() q.Frame {
		return w.Agg(c("digits").Cast(column.BigInt).Sum(), c("note").TryCast(column.Integer).Count())
	},
	"cast-to-text": func() q.Frame {
		return maxima(c("big").Cast(column.Varchar), c("ts").Cast(column.Varchar), c("price").Cast(column.Varchar))
	},
	"length":      func() q.Frame { return sums(c("note").Length(), c("name").Length()) },
	"letter-case": func() q.Frame { return w.Agg(c("note").Upper().Max(), c("name").Lower().Min()) },
	"substring":   func() q.Frame { return w.Agg(c("note").Substring(3, 6).Max(), c("note").Right(4).Min()) },
	"concat":      func() q.Frame { return maxima(c("tag").Concat("-").Concat(c("name")), q.Concat(c("note"), c("tiny"))) },
	"replace": func() q.Frame {
		return w.Agg(c("note").Replace("la", "xyz").Length().Sum(), q.Call("trim", c("note"), "bv0").Max(), c("digits").Lpad(12, "0").Max())
	},
	"like": func() q.Frame {
		return w.Agg(q.Count().Filter(c("note").Like("%sen%ing%")), q.Count().Filter(c("note").Like("ba_a%")))
	},
	"ilike":          func() q.Frame { return countWhere(c("note").ILike("%MARQUI%")) },
	"regexp-match":   func() q.Frame { return countWhere(c("note").RegexpMatches("(ner|pos)[a-z]+ .*7$")) },
	"regexp-replace": func() q.Frame { return w.Filter(c("tiny").Le(20)).Agg(c("note").RegexpReplace("[0-9]+", "n").Max()) },
	"split":          func() q.Frame { return w.Agg(c("note").SplitPart(" ", 2).CountDistinct(), c("note").Instr("#").Sum()) },
	"md5":            func() q.Frame { return w.Filter(c("tiny").Le(20)).Agg(c("digits").MD5().Max()) },
	"date-parts":     func() q.Frame { return w.GroupBy(c("dt").Year().As("y"), c("dt").Month().As("m")).Agg(q.Count()) },
	"date-math": func() q.Frame {
		return w.Agg(c("dt").Add(q.Lit(1).ToMonths()).Max(), q.DateDiff("day", c("dt"), c("ts").Cast(column.Date)).Sum())
	},
	"date-trunc": func() q.Frame { return w.GroupBy(c("ts").Truncate("week").As("t")).Agg(q.Count()) },
	"strftime":   func() q.Frame { return maxima(c("ts").Strftime("%d/%m/%Y %H:%M")) },
	"time": func() q.Frame {
		return w.Filter(c("tm").Gt(q.Lit("06:30:00").Cast(column.Time))).GroupBy(c("tm").Hour().As("h")).Agg(q.Count())
	},
	"timestamptz": func() q.Frame {
		return w.Filter(c("tz").Ge(time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC))).Agg(q.Count(), c("tz").Epoch().Max())
	},
	"interval": func() q.Frame {
		return w.Filter(c("span").Gt(2*time.Hour)).Agg(c("ts").Add(c("span")).Max(), q.Count())
	},
	"json": func() q.Frame {
		return w.Agg(c("doc").JSONExtractString("$.a").Cast(column.Integer).Sum(), c("doc").JSONExtractString("$.b.c").Max())
	},
	"list": func() q.Frame {
		return w.Agg(c("items").Length().Sum(), c("items").At(2).Sum(), q.Count().Filter(c("items").ListContains(7)))
	},
	"unnest": func() q.Frame { return w.Explode(c("items"), "", "item").Agg(c("item").Sum(), q.Count()) },
	"struct": func() q.Frame { return w.GroupBy(c("point").Field("y").As("y")).Agg(c("point").Field("x").Sum()) },
	"map":    func() q.Frame { return sums(c("attrs").At("j")) },
	"min-max": func() q.Frame {
		return w.Filter(c("tiny").Gt(1)).Agg(c("dbl").Min(), c("big").Max(), c("note").Min(), c("name").Max(), c("dt").Max())
	},
	"statistics": func() q.Frame {
		return w.Agg(c("dbl").Stddev(), c("num").VarPop(), c("dbl").CovarPop(c("dbl").Add(c("num"))))
	},
	"median":  func() q.Frame { return w.Agg(c("num").Median(), c("dbl").QuantileCont(0.9)) },
	"arg-max": func() q.Frame { return w.GroupBy(c("tag")).Agg(c("name").ArgMax(c("id")), c("flag").BoolOr()) },
	"string-agg": func() q.Frame {
		return w.GroupBy(c("fk")).Agg(c("tag").StringAgg(",").As("s")).Agg(c("s").Length().Sum())
	},
	"list-agg": func() q.Frame {
		return w.GroupBy(c("dt")).Agg(c("num").List().OrderBy(c("id")).As("l")).Agg(c("l").At(1).Sum())
	},
	"count-distinct": func() q.Frame { return w.Agg(c("big").CountDistinct(), c("fk").CountDistinct()) },
	"group-nulls":    func() q.Frame { return w.GroupBy(c("flag"), c("tag")).Agg(q.Count(), c("small").Sum(), c("dbl").Avg()) },
	"group-skew": func() q.Frame {
		return w.GroupBy(c("fk")).Agg(c("price").Sum().As("total")).Sort(c("total").Desc()).Limit(10)
	},
	"group-double": func() q.Frame { return largestGroup("dbl") },
	"group-text":   func() q.Frame { return largestGroup("note") },
	"group-uuid":   func() q.Frame { return largestGroup("uid") },
	"group-nested": func() q.Frame { return largestGroup("point") },
	"rollup": func() q.Frame {
		return w.With(c("tiny").IntDiv(10).As("t")).Rollup(c("tag"), c("t")).Agg(c("num").Sum())
	},
	"distinct":        func() q.Frame { return w.Select(c("name"), c("tiny")).Distinct().Agg(q.Count()) },
	"distinct-on":     func() q.Frame { return w.Sort(c("fk"), c("id")).DistinctOn(c("fk")).Agg(c("num").Sum()) },
	"join-duplicates": func() q.Frame { return w.Join(d, q.On("fk", "k")).GroupBy(c("region")).Agg(c("price").Sum()) },
	"join-left": func() q.Frame {
		return w.LeftJoin(d, q.On("fk", "k"), c("region").Lt(10)).Agg(q.Count(), c("weight").Count())
	},
	"join-full": func() q.Frame {
		return w.FullJoin(d, q.On("num", "k")).Agg(q.Count(), c("w.id").Count(), c("d.id").Count())
	},
	"join-text": func() q.Frame { return w.Join(d, q.Using("name")).Agg(q.Count(), c("weight").Sum()) },
	"join-two-keys": func() q.Frame {
		return w.Join(d, q.On("fk", "id"), q.On("tiny", "region")).Agg(q.Count(), c("weight").Sum())
	},
	"join-self":     func() q.Frame { return selfJoin("big", 30) },
	"join-uuid":     func() q.Frame { return selfJoin("uid", 5) },
	"join-residual": func() q.Frame { return w.Join(d, q.On("fk", "id"), c("small").Gt(c("weight"))).Agg(q.Count()) },
	"join-range": func() q.Frame {
		return w.Join(bands, c("num").Ge(c("lo")), c("num").Lt(c("hi"))).GroupBy(c("band")).Agg(q.Count())
	},
	"join-cross": func() q.Frame { return w.CrossJoin(bands).Filter(c("tiny").Le(10)).Agg(c("tiny").Mul(c("band")).Sum()) },
	"exists":     func() q.Frame { return countWhere(q.Exists(d.Filter(c("k").Eq(c("fk")).And(c("region").Eq(3))))) },
	"not-in":     func() q.Frame { return countWhere(c("num").NotIn(d.Filter(c("k").IsNotNull()).Select(c("k")))) },
	"correlated": func() q.Frame { return countWhere(c("small").Gt(d.Filter(c("k").Eq(c("fk"))).Agg(c("weight").Avg()))) },
	"union-all": func() q.Frame {
		return w.Select(c("num").As("v")).UnionAll(w.Select(c("small"))).UnionAll(d.Select(c("weight"))).Agg(c("v").Sum())
	},
	"union":      func() q.Frame { return w.Select(c("name")).Union(d.Select(c("name"))).Agg(q.Count()) },
	"intersect":  func() q.Frame { return w.Select(c("num")).Intersect(w.Select(c("fk"))).Agg(q.Count()) },
	"except-all": func() q.Frame { return w.Select(c("num")).ExceptAll(d.Select(c("k"))).Agg(q.Count()) },
	"shared-cte": func() q.Frame { return aboveAverage(w.GroupBy(c("fk")).Agg(c("num").Sum().As("s"))) },
	"recursive": func() q.Frame {
		return q.Recursive("tree", q.Select(q.Lit(1).Cast(column.BigInt).As("node")), children).Agg(q.Count())
	},
	"top-nulls": func() q.Frame {
		return w.Sort(c("small").Desc().NullsFirst(), c("id")).Limit(20).Select(q.Cols("id", "small", "note")...)
	},
	"deep-offset": func() q.Frame { return w.Select(c("id"), c("dbl")).Sort(c("dbl"), c("id")).Slice(100000, 5) },
	"qualify": func() q.Frame {
		return w.With(q.RowNumber().Over(q.PartitionBy(c("tag")).OrderBy(c("price").Desc(), c("id"))).As("n")).Filter(c("n").Le(3)).Select(c("tag"), c("id"))
	},
	"window-skew": func() q.Frame {
		return w.Select(c("small").Sum().Over(q.PartitionBy(c("fk")).OrderBy(c("id"))).As("v")).Agg(c("v").Sum())
	},
	"window-text": func() q.Frame { return followers(q.OrderBy(c("ts"), c("id"))).Agg(c("v").Max(), c("t").Sum()) },
}

func countWhere(condition q.Expr) q.Frame { return w.Filter(condition).Agg(q.Count()) }

func sums(values ...q.Expr) q.Frame { return aggregateEach(values, q.Expr.Sum) }

func maxima(values ...q.Expr) q.Frame { return aggregateEach(values, q.Expr.Max) }

func aggregateEach(values []q.Expr, aggregate func(q.Expr) q.Expr) q.Frame {
	for i, value := range values {
		values[i] = aggregate(value)
	}
	return w.Agg(values...)
}

func largestGroup(key string) q.Frame {
	return w.GroupBy(c(key)).Agg(q.Count().As("n")).Agg(c("n").Max(), q.Count())
}

func selfJoin(key string, percent int) q.Frame {
	return w.As("a").Join(w.As("b"), q.On(key, key)).Filter(c("a.tiny").Lt(percent)).Agg(q.Count(), c("b.num").Sum())
}

func aboveAverage(t q.Frame) q.Frame { return t.Filter(c("s").Gt(t.Agg(c("s").Avg()))).Agg(q.Count()) }

func children(tree q.Frame) q.Frame {
	return d.Join(tree, c("id").IntDiv(2).Eq(c("node"))).Select(c("id"))
}

func followers(o q.Window) q.Frame {
	return w.Select(c("name").Lead(1).Over(o).As("v"), c("tiny").Mul(q.Ntile(10).Over(o)).As("t"))
}
