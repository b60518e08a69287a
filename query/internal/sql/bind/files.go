package bind

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// readers has the format that each table function for files reads.
var readers = map[string]string{
	"read_csv": "csv", "read_csv_auto": "csv", "read_parquet": "parquet", "parquet_scan": "parquet",
	"read_json": "json", "read_json_auto": "json", "read_ndjson": "ndjson", "read_ndjson_auto": "ndjson",
	"read_arrow": "arrow",
	// These tell about files, and package importexport knows them by their own names.
	"glob": "glob", "read_text": "read_text", "read_blob": "read_blob", "sniff_csv": "sniff_csv", "parquet_metadata": "parquet_metadata",
	"parquet_schema": "parquet_schema", "parquet_kv_metadata": "parquet_kv_metadata", "parquet_file_metadata": "parquet_file_metadata",
}

// external binds a file or a table function. target is the schema of the table that its rows go straight into, if any.
func (b *binder) external(t ast.TableRef, target column.Schema, outer *env) *scope {
	if file, ok := t.(*ast.File); ok {
		if level := findCTE(file.Path, outer); level != nil {
			return aliased(b.readCTE(level), file.Path, file.Alias)
		}
		stem, _, _ := strings.Cut(path.Base(file.Path), ".")
		return aliased(b.readFiles(file, column.FileSpec{Paths: []string{file.Path}, Target: target}), stem, file.Alias)
	}
	f := t.(*ast.TableFunc)
	name := fold(f.Name)
	if overloads := b.tableMacro(f); overloads != nil {
		return aliased(b.withOrdinality(f, b.tableMacroCall(f, overloads, outer)), name, f.Alias)
	}
	if format, ok := readers[name]; ok {
		if len(f.Args) != 1 {
			fail(f, "%s takes a path or a list of paths, and then named options", name)
		}
		spec := column.FileSpec{Paths: b.paths(f.Args[0]), Format: format, Options: b.options(f.Named), Target: target}
		return aliased(b.withOrdinality(f, b.readFiles(f, spec)), name, f.Alias)
	}
	r := b.tableFunc(f, name, outer)
	if f.Alias.Name != "" && len(r.names) == 1 && r.names[0] == name {
		r.names = []string{f.Alias.Name} // in FROM range(3) AS i, the column is i too
		s := aliased(r, name, f.Alias)
		if f.Alias.Columns == nil {
			s.entries[0].synonym = name
		}
		return s
	}
	return aliased(r, name, f.Alias)
}

var builtinTableFunctions = []string{"unnest", "range", "generate_series", "json_each", "json_tree", "repeat", "query", "query_table", "repeat_row"}

func (b *binder) tableFunctionNames() []string {
	return slices.Concat(builtinTableFunctions, slices.Sorted(maps.Keys(readers)), slices.Sorted(maps.Keys(b.TableFunctions)),
		slices.Sorted(maps.Keys(catalogFunctions())), slices.Sorted(maps.Keys(system().macros)))
}

// tableMacro returns the forms of the stored or built-in macro that a call means, or nil.
func (b *binder) tableMacro(f *ast.TableFunc) []*ast.Macro {
	name := ast.ObjectName{Pos: f.Pos, Schema: f.Schema, Name: f.Name}
	if def := b.findDefinition(catalog.ObjectTableMacro, name); def != nil {
		return parsed(parse.Macro(def.Text))
	}
	if !slices.Contains([]string{"", catalog.MainSchema, "pg_catalog", systemDatabase}, fold(f.Schema)) {
		b.definition(catalog.ObjectTableMacro, name) // it fails, and says why
	}
	return system().macros[fold(f.Name)]
}

// tableFunc binds a user's table function, unnest, range or generate_series. A series with constant arguments is a
// source that can be scanned in parallel. One that reads columns is lateral, and becomes the unnest of a list.
func (b *binder) tableFunc(f *ast.TableFunc, name string, outer *env) relation {
	open := b.TableFunctions[name]
	if open == nil && !slices.Contains(builtinTableFunctions, name) {
		if listing, ok := catalogFunctions()[name]; ok {
			return b.withOrdinality(f, b.catalogFunction(f, listing))
		}
		if b.Settings.Postgres && (function.Exists(name) || system().scalarMacros[name] != nil) {
			return b.scalarInFrom(f, name, outer)
		}
		known := append(b.tableFunctionNames(), b.definitionNames(catalog.ObjectTableMacro)...)
		failAs(sqlstate.UndefinedFunction, f, "%w %s%s", errNoTableFunction, f.Name, suggest(name, known))
	}
	if name == "repeat_row" && open == nil {
		return b.withOrdinality(f, b.repeatRow(f, outer))
	}
	if name == "unnest" && f.Named != nil {
		return b.scalarInFrom(f, name, outer)
	}
	if f.Named != nil {
		unsupported(f.Named[0].Name, "a named argument of "+name)
	}
	if open != nil {
		b.SingleUse = true
		source, err := open(mapped(f.Args, func(e ast.Expr) column.Value { return b.constant(e, name) }))
		check(f, err)
		return b.withOrdinality(f, b.readSource(f, name, source))
	}
	if name == "query" || name == "query_table" {
		return b.withOrdinality(f, b.queryFunction(f, name, outer))
	}
	if len(f.Args) == 0 {
		fail(f, "%s needs an argument", name)
	}
	args := b.exprs(f.Args, &env{outer: outer, clause: clause{name: "the argument of a table function"}})
	if name == "unnest" {
		return b.unnestTable(f, name, args)
	}
	if name == "repeat" {
		return b.withOrdinality(f, b.repeatTable(f, args))
	}
	if name == "json_each" || name == "json_tree" {
		return b.jsonTable(f, name, args)
	}
	if slices.ContainsFunc(args, func(e expr.Expr) bool { return !isConstant(e) }) {
		return b.unnestTable(f, name, []expr.Expr{b.call(f, name, args...)})
	}
	if len(args) == 3 && slices.ContainsFunc(args, func(e expr.Expr) bool { return e.Type().IsTemporal() }) {
		return b.withOrdinality(f, b.readSource(f, name, b.timeSeries(f, name, args)))
	}
	return b.withOrdinality(f, b.readSource(f, name, b.series(f, name, args)))
}

func (b *binder) withOrdinality(f *ast.TableFunc, r relation) relation {
	if !f.Ordinality {
		return r
	}
	node, number := b.numbered(r.node, "ordinality")
	return relation{node: node, columns: append(slices.Clip(r.columns), number), names: append(slices.Clip(r.names), "ordinality")}
}

func (b *binder) readFiles(at ast.Node, spec column.FileSpec) relation {
	if b.Files == nil {
		fail(at, "this query has no access to files")
	}
	b.SingleUse = true
	source, err := b.Files.OpenSource(b.ctx, spec)
	check(at, sqlstate.Ensure(err, sqlstate.DataException))
	return b.readSource(at, strings.Join(spec.Paths, ", "), source)
}

func (b *binder) paths(e ast.Expr) []string {
	values := []column.Value{b.constant(e, "a path")}
	if values[0].Type.Kind == column.KindList && len(values[0].Items()) > 0 {
		values = values[0].Items()
	}
	return mapped(values, func(v column.Value) string {
		if v.IsNull() || v.Type.Kind != column.KindVarchar {
			failAs(sqlstate.DatatypeMismatch, e, "a path must be text")
		}
		return v.Text()
	})
}

func (b *binder) options(list []ast.Option) map[string]column.Value {
	options := make(map[string]column.Value, len(list))
	for _, o := range list {
		name := fold(o.Name.Name)
		if _, seen := options[name]; seen {
			fail(o.Name, "the option %s is given twice", name)
		}
		switch o.Value.(type) {
		case nil:
			options[name] = column.NewBool(true)
		case *ast.Star:
			options[name] = text("*")
		default:
			options[name] = b.constant(namesAsText(o.Value), "an option")
		}
	}
	return options
}

func (b *binder) copySpec(path ast.Expr, options []ast.Option) column.FileSpec {
	if _, client := path.(*ast.ClientStream); client {
		unsupported(path, "COPY with STDIN or STDOUT, except by a client of the server,")
	}
	spec := column.FileSpec{Paths: b.paths(path), Options: b.options(options)}
	if format, ok := spec.Options["format"]; ok {
		if spec.Format = fold(format.Text()); spec.Format == "" {
			fail(path, "FORMAT needs the name of a format")
		}
		delete(spec.Options, "format")
	}
	return spec
}

func (b *binder) copyTo(s *ast.CopyTo) *plan.Query {
	spec := b.copySpec(s.Path, s.Options)
	if len(spec.Paths) != 1 {
		fail(s.Path, "COPY writes to one path")
	}
	r := renamed(b.query(s.Query, nil), "", nil)
	spec.Key = r.key
	r.node = b.conform(s, r, expr.Columns(r.columns), storableSchema(r, b.readsUntyped))
	q := b.result(r)
	q.Export = &spec
	return q
}

func (b *binder) copyFrom(s *ast.CopyFrom) *plan.Query {
	def := b.table(s.Table)
	targets := insertedColumns(def, s.Columns)
	spec := b.copySpec(s.Path, s.Options)
	spec.Target, spec.Load = schemaAt(def, targets), catalog.NewLoad(def, false, false)
	r, absent := withoutAbsences(def, b.readFiles(s.Path, spec))
	if b.Restoring { // the rows keep their numbers
		def = def.Clone()
		for i := range def.Columns {
			def.Columns[i].Always = false
		}
	}
	node := b.insertInto(s, def, targetsByName(s.Path, def, r), r)
	b.fillGaps(s, def, node, absent)
	return &plan.Query{Root: node}
}
