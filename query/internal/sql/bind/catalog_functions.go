package bind

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// A catalogFunction is a table function that lists one kind of thing. The views of system.sql are built on these.
type catalogFunction struct {
	// columns has their names, each with its type unless that is VARCHAR.
	columns string
	rows    func(*inventory) []record
}

type record = []column.Value

// placeColumns open most lists. See inventory.place.
const placeColumns = "database_name, database_oid BIGINT, schema_name, schema_oid BIGINT, "

const remarkColumns = "comment, tags MAP(VARCHAR,VARCHAR), "

// catalogFunctions has the names and the columns of DuckDB's, but for those that describe its insides.
func catalogFunctions() map[string]catalogFunction {
	all := map[string]catalogFunction{
		"duckdb_databases": {"database_name, database_oid BIGINT, " + remarkColumns + "internal BOOLEAN, type", (*inventory).databaseRows},
		"duckdb_schemas": {"oid BIGINT, database_name, database_oid BIGINT, schema_name, " + remarkColumns + "internal BOOLEAN, sql",
			(*inventory).schemaRows},
		"duckdb_tables": {placeColumns + "table_name, table_oid BIGINT, " + remarkColumns + "internal BOOLEAN, temporary BOOLEAN, " +
			"has_primary_key BOOLEAN, estimated_size BIGINT, column_count BIGINT, index_count BIGINT, check_constraint_count BIGINT, sql",
			(*inventory).tableRows},
		"duckdb_views": {placeColumns + "view_name, view_oid BIGINT, " + remarkColumns + "internal BOOLEAN, temporary BOOLEAN, " +
			"column_count BIGINT, sql, query", (*inventory).viewRows},
		"duckdb_columns": {placeColumns + "table_name, table_oid BIGINT, column_name, column_index INTEGER, comment, internal BOOLEAN, " +
			"column_default, is_nullable BOOLEAN, data_type, character_maximum_length INTEGER, numeric_precision INTEGER, " +
			"numeric_precision_radix INTEGER, numeric_scale INTEGER, is_generated BOOLEAN, generation_expression, identity_generation",
			(*inventory).columnRows},
		"duckdb_indexes": {placeColumns + "index_name, index_oid BIGINT, table_name, table_oid BIGINT, " + remarkColumns +
			"is_unique BOOLEAN, is_primary BOOLEAN, expressions, sql", (*inventory).indexRows},
		"duckdb_constraints": {placeColumns + "table_name, table_oid BIGINT, constraint_index BIGINT, constraint_type, constraint_text, " +
			"expression, constraint_column_indexes BIGINT[], constraint_column_names VARCHAR[], constraint_name, referenced_table, " +
			"referenced_column_names VARCHAR[], referenced_table_oid BIGINT, delete_rule", (*inventory).constraintRows},
		"duckdb_sequences": {placeColumns + "sequence_name, sequence_oid BIGINT, " + remarkColumns + "temporary BOOLEAN, start_value BIGINT, " +
			"min_value BIGINT, max_value BIGINT, increment_by BIGINT, cycle BOOLEAN, last_value BIGINT, sql", (*inventory).sequenceRows},
		"duckdb_types": {placeColumns + "type_name, type_oid BIGINT, " + remarkColumns + "logical_type, internal BOOLEAN, labels VARCHAR[], sql",
			(*inventory).typeRows},
		"duckdb_functions": {placeColumns + "function_name, function_oid BIGINT, " + remarkColumns + "function_type, internal BOOLEAN, alias_of, " +
			"description, examples VARCHAR[], parameters VARCHAR[], macro_definition", (*inventory).functionRows},
		"duckdb_settings":            {"name, value, description, input_type", (*inventory).settingRows},
		"duckdb_variables":           {"name, value, type", (*inventory).variableRows},
		"duckdb_prepared_statements": {"name, statement", (*inventory).preparedRows},
	}
	maps.Copy(all, postgresFunctions())
	return all
}

func (b *binder) catalogFunction(at *ast.TableFunc, f catalogFunction) relation {
	if at.Args != nil || at.Named != nil {
		failAs(sqlstate.UndefinedFunction, at, "%s takes no arguments", at.Name)
	}
	b.SingleUse = true // sizes and sequences change without the definitions
	var schema column.Schema
	for declared := range strings.SplitSeq(f.columns, ", ") {
		name, typeName, _ := strings.Cut(declared, " ")
		t, err := Type(cmp.Or(typeName, "VARCHAR"))
		check(at, err)
		schema = append(schema, column.Field{Name: name, Type: t})
	}
	v, name := b.inventory(), fold(at.Name)
	if _, done := v.listed[name]; !done {
		v.listed[name] = f.rows(v)
	}
	var chunk column.Chunk
	for rows := range slices.Chunk(v.listed[name], column.BatchRows) {
		chunk = append(chunk, &column.Batch{Len: len(rows), Columns: mapped(sequence(len(schema)), func(c int) *column.Vector {
			return column.VectorOf(schema[c].Type, mapped(rows, func(row record) column.Value { return row[c] })...)
		})})
	}
	return b.readSource(at, name, column.NewMemorySource(schema, chunk))
}

var (
	absent  column.Value
	yes, no = column.NewBool(true), column.NewBool(false)
	noTags  = column.NewNested(column.Map(column.Varchar, column.Varchar), nil)
)

func number[T int | int64](n T) column.Value { return column.NewInt(column.BigInt, int64(n)) }

func texts(items []string) column.Value {
	return column.NewNested(column.List(column.Varchar), mapped(items, text))
}

func (v *inventory) schemaOID(database, schema string) column.Value {
	if database != storedDatabase {
		schema = database + "." + schema
	}
	return v.oid(catalog.ObjectSchema, schema)
}

// place returns the placeColumns of an object, and then its own name and number.
func (v *inventory) place(kind catalog.Object, fullName string, temporary bool) record {
	database := storedDatabase
	if temporary {
		database = tempDatabase
	}
	schema, name := catalog.SplitName(v.Catalog, fullName)
	return record{text(database), v.oid(objectDatabase, database), text(v.shownSchema(schema)), v.schemaOID(database, schema), text(name), v.oid(kind, fullName)}
}

// builtIn is place, with no comment or tags, for what no statement has made.
func (v *inventory) builtIn(name string) record {
	return record{
		text(systemDatabase), v.oid(objectDatabase, systemDatabase), text(catalog.MainSchema), v.schemaOID(systemDatabase, catalog.MainSchema),
		text(name), absent, absent, noTags,
	}
}

func (v *inventory) databaseRows() []record {
	return mapped([]string{storedDatabase, systemDatabase, tempDatabase}, func(name string) record {
		return record{text(name), v.oid(objectDatabase, name), absent, noTags, column.NewBool(name != storedDatabase), text("cairn")}
	})
}

func (v *inventory) schemaRows() (rows []record) {
	add := func(database, schema, comment, sql string) {
		rows = append(rows, record{
			v.schemaOID(database, schema), text(database), v.oid(objectDatabase, database), text(v.shownSchema(schema)),
			textOrNull(comment), noTags, column.NewBool(sql == ""), textOrNull(sql),
		})
	}
	add(storedDatabase, catalog.MainSchema, "", "")
	for _, def := range v.definitionsOf(catalog.ObjectSchema) {
		add(storedDatabase, def.Name, def.Comment, v.definitionSQL(def))
	}
	add(systemDatabase, "information_schema", "", "")
	add(systemDatabase, catalog.MainSchema, "", "")
	add(systemDatabase, "pg_catalog", "", "")
	add(tempDatabase, catalog.MainSchema, "", "")
	return rows
}

func (v *inventory) tableRows() []record {
	return mapped(v.tables, func(t catalog.Table) record {
		def := t.Def()
		return append(v.place(catalog.ObjectTable, def.Name, def.Temporary),
			textOrNull(def.Comment), noTags, no, column.NewBool(def.Temporary), column.NewBool(len(def.Keys) > 0 && def.Keys[0].Primary),
			number(t.EstimateRows()), number(len(def.Columns)), number(len(def.Keys)+len(def.Indexes)+len(def.ExpressionIndexes)),
			number(len(def.Checks)), text(v.tableSQL(def, nil)))
	})
}

func (v *inventory) viewRows() []record {
	return mapped(v.views, func(view *catalog.ViewDef) record {
		return append(v.place(catalog.ObjectTable, view.Name, view.Temporary), textOrNull(view.Comment), noTags, no,
			column.NewBool(view.Temporary), number(len(v.viewColumns(view))), text(v.viewSQL(view)), text(view.Query))
	})
}

func (v *inventory) columnRows() (rows []record) {
	add := func(table string, temporary bool, columns []catalog.ColumnDef) {
		place := v.place(catalog.ObjectTable, table, temporary)
		for i, c := range columns {
			rows = append(rows, slices.Concat(place, record{
				text(c.Name), column.NewInt(column.Integer, int64(i+1)), textOrNull(c.Comment), no, textOrNull(cmp.Or(c.Default, c.Generated)),
				column.NewBool(!c.NotNull), text(c.Type.String()), absent,
			}, numericFacts(c.Type), record{column.NewBool(c.Generated != ""), textOrNull(c.Generated), textOrNull(identityOf(&c))}))
		}
	}
	for _, t := range v.tables {
		add(t.Def().Name, t.Def().Temporary, t.Def().Columns)
	}
	for _, view := range v.views {
		add(view.Name, view.Temporary, v.viewColumns(view))
	}
	return rows
}

var bitsOfPrecision = map[column.Kind]int64{
	column.KindTinyInt: 8, column.KindSmallInt: 16, column.KindInteger: 32, column.KindBigInt: 64, column.KindHugeInt: 128,
	column.KindFloat: 24, column.KindDouble: 53,
}

// numericFacts returns a type's precision, the radix that it counts in, and its scale.
func numericFacts(t column.Type) record {
	facts := []int64{bitsOfPrecision[t.Kind], 2, 0}
	if t.Kind == column.KindDecimal {
		facts = []int64{int64(t.Precision), 10, int64(t.Scale)}
	}
	if facts[0] == 0 {
		return make(record, len(facts))
	}
	return mapped(facts, func(n int64) column.Value { return column.NewInt(column.Integer, n) })
}

func (v *inventory) indexRows() (rows []record) {
	for _, t := range v.tables {
		def := t.Def()
		table := v.place(catalog.ObjectTable, def.Name, def.Temporary)
		for _, x := range indexesOf(def) {
			rows = append(rows, slices.Concat(table[:4], v.place(catalog.ObjectIndex, x.name, def.Temporary)[4:], table[4:], record{
				textOrNull(x.comment), noTags, column.NewBool(x.unique), no, text(texts(x.keys).String()), text(v.indexSQL(def, x)),
			}))
		}
	}
	return rows
}

func (v *inventory) constraintRows() (rows []record) {
	for _, t := range v.tables {
		def := t.Def()
		for _, c := range v.constraintsOf(def) {
			parent := record{absent, texts(nil), absent, absent}
			if key := c.foreign; key != nil {
				place := v.place(catalog.ObjectTable, key.Parent, def.Temporary)
				parent = record{place[4], texts(key.Referenced), place[5], text(key.OnDelete.String())}
			}
			rows = append(rows, slices.Concat(v.place(catalog.ObjectTable, def.Name, def.Temporary), record{
				number(len(rows)), text(c.kind), text(c.sql), textOrNull(c.expression),
				column.NewNested(column.List(column.BigInt), mapped(c.columns, number[int])), texts(namesAt(def, c.columns)), text(c.name),
			}, parent))
		}
	}
	return rows
}

// described returns the place of a definition, and its remarkColumns.
func (v *inventory) described(def *catalog.Definition) record {
	return append(v.place(def.Kind, def.Name, def.Temporary), textOrNull(def.Comment), noTags)
}

func (v *inventory) sequenceRows() []record {
	return mapped(v.definitionsOf(catalog.ObjectSequence), func(def *catalog.Definition) record {
		s, last := def.Sequence, absent
		if position, taken := v.position(def); taken {
			last = number(position)
		}
		return append(v.described(def), column.NewBool(def.Temporary), number(s.Start), number(s.Min), number(s.Max), number(s.Increment),
			column.NewBool(s.Cycle), last, text(v.definitionSQL(def)))
	})
}

func (v *inventory) position(def *catalog.Definition) (number int64, taken bool) {
	s, _ := v.Catalog.Sequence(def.Name)
	return s.Position()
}

func (v *inventory) typeRows() (rows []record) {
	for _, def := range v.definitionsOf(catalog.ObjectType) {
		t, labels := parsed(parse.Type(def.Text)), absent
		if t.Labels != nil {
			labels = texts(t.Labels)
		}
		rows = append(rows, append(v.described(def), text(typeOf(t).Kind.String()), no, labels, text(v.definitionSQL(def))))
	}
	for _, name := range slices.Sorted(maps.Keys(typesByName)) {
		rows = append(rows, append(v.builtIn(name), text(typesByName[name].Kind.String()), yes, absent, absent))
	}
	return rows
}

// functionRows has a row for each form of a macro, and one for each name of any other function.
func (v *inventory) functionRows() (rows []record) {
	for _, def := range v.definitionsOf(catalog.ObjectMacro, catalog.ObjectTableMacro) {
		for _, m := range parsed(parse.Macro(def.Text)) {
			kind, body := "table_macro", ""
			if m.Query != nil {
				body = ast.FormatQuery(m.Query)
			} else {
				kind, body = "macro", ast.Format(m.Expr)
			}
			params := mapped(m.Params, func(p ast.MacroParam) string { return p.Name.Name })
			rows = append(rows, append(v.described(def), text(kind), no, absent, absent, texts(nil), texts(params), text(body)))
		}
	}
	add := func(name, kind string, doc function.Doc) {
		original, examples := absent, texts(nil)
		if doc.Names != nil {
			examples = texts([]string{doc.Example})
			if name != doc.Names[0] {
				original = text(doc.Names[0])
			}
		}
		_, registered := v.Custom[name]
		rows = append(rows, append(v.builtIn(name), text(kind), column.NewBool(!registered), original, textOrNull(doc.Description), examples, absent, absent))
	}
	docs := map[string]function.Doc{}
	for _, doc := range Docs() {
		for _, name := range doc.Names {
			docs[name] = doc
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(v.functionNames()))) {
		switch _, isWindow := windowFunctions[name]; {
		case IsAggregate(name) || v.Custom[name].Aggregate != nil:
			add(name, "aggregate", docs[name])
		case isWindow:
			add(name, "window", docs[name])
		default:
			add(name, "scalar", docs[name])
		}
	}
	for _, name := range v.tableFunctionNames() {
		add(name, "table", function.Doc{})
	}
	return rows
}

func (v *inventory) settingRows() []record {
	return mapped(v.session().Settings(), func(s Setting) record {
		return record{text(s.Name), text(s.Value.String()), text(s.Description), text(s.Value.Type.String())}
	})
}

func (v *inventory) variableRows() []record {
	variables := v.session().Variables()
	return mapped(slices.Sorted(maps.Keys(variables)), func(name string) record {
		row := record{text(name), absent, text(variables[name].Type.String())}
		if !variables[name].IsNull() {
			row[1] = text(variables[name].String())
		}
		return row
	})
}

func (v *inventory) preparedRows() []record {
	prepared := v.session().Prepared()
	return mapped(slices.Sorted(maps.Keys(prepared)), func(name string) record { return record{text(name), text(prepared[name])} })
}
