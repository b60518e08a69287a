package bind

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// A Dump is what EXPORT DATABASE writes.
type Dump struct {
	// Schema is the script that makes the definitions, and Load the one that fills the tables.
	Schema, Load string
	Files        []DumpFile
}

// A DumpFile has the rows of one table, which a query gives.
type DumpFile struct{ Name, Query string }

// dumpOptions has, for each format, the options of an export that lose nothing.
var dumpOptions = map[string][]string{
	"csv":     {"compression", "delim", "delimiter", "escape", "force_quote", "header", "quote", "sep"},
	"parquet": {"codec", "compression", "compression_level", "row_group_size"},
}

func (b *binder) directory(e ast.Expr) string {
	paths := b.paths(e)
	if len(paths) != 1 || paths[0] == "" {
		fail(e, "this takes the path of one directory")
	}
	return paths[0]
}

func (b *binder) exportDatabase(s *ast.ExportDatabase) plan.Statement {
	spec := b.copySpec(s.Directory, s.Options)
	bound := &plan.ExportDatabase{Directory: b.directory(s.Directory), Format: cmp.Or(spec.Format, "csv"), Options: spec.Options}
	allowed := dumpOptions[bound.Format]
	if allowed == nil {
		unsupported(s, "EXPORT DATABASE in a format other than CSV and Parquet")
	}
	for _, o := range s.Options {
		if name := fold(o.Name.Name); name != "format" && !slices.Contains(allowed, name) {
			failAs(sqlstate.InvalidParameterValue, o.Name, "EXPORT DATABASE does not take %s; its options here are %s", name, strings.Join(allowed, ", "))
		}
	}
	return bound
}

// DumpOf describes a catalog, which must have nothing temporary, since that may hide what is stored.
// dictionaries names those that are shared.
func DumpOf(ctx context.Context, c *Context, export *plan.ExportDatabase, dictionaries []string) (*Dump, error) {
	c.Settings.SearchPath = ""
	d := &dumper{export: export}
	if fault := attempt(func() {
		d.inventory = (&binder{ctx: ctx, Context: c, namer: new(expr.Namer)}).inventory()
		d.dump(dictionaries)
	}); fault != nil {
		return nil, fault
	}
	return &Dump{Schema: d.schema.String() + "\n", Load: append(d.load, d.afterLoad...).String() + "\n", Files: d.files}, nil
}

type dumper struct {
	*inventory
	export                  *plan.ExportDatabase
	schema, load, afterLoad script
	files                   []DumpFile
	// started has the tables that have been reached, and made those that the script has so far.
	started, made map[string]bool
}

// dump puts each definition after those that it needs.
func (d *dumper) dump(dictionaries []string) {
	for _, kind := range []catalog.Object{catalog.ObjectSchema, catalog.ObjectType, catalog.ObjectSequence, catalog.ObjectMacro} {
		d.dumpDefinitions(kind)
	}
	for _, name := range dictionaries {
		d.schema = append(d.schema, "CREATE DICTIONARY "+ast.QuoteName(name)+";")
	}
	d.started, d.made = map[string]bool{}, map[string]bool{}
	for _, table := range d.tables {
		d.dumpTable(table)
	}
	for _, view := range d.views {
		if storage, ok := d.Catalog.Table(view.Storage()); ok {
			d.dumpTable(storage)
		}
	}
	d.dumpDefinitions(catalog.ObjectTableMacro)
	// Binding a view binds all those beneath it, and so takes more steps than any of them.
	steps := map[*catalog.ViewDef]int{}
	for _, view := range d.views {
		trial := d.trial()
		_ = attempt(func() { trial.view(ast.Pos(0), view) }) // one that no longer binds is kept too
		steps[view] = trial.entered
	}
	for _, view := range slices.SortedStableFunc(slices.Values(d.views), func(a, b *catalog.ViewDef) int { return steps[a] - steps[b] }) {
		refuseTemporary(view.Name, view.Temporary)
		d.schema = append(d.schema, d.viewScript(view)...)
	}
}

func refuseTemporary(name string, temporary bool) {
	if temporary {
		failAs(sqlstate.ActiveTransaction, ast.Pos(0), "EXPORT DATABASE cannot run in a transaction while there is something temporary, such as %q", name)
	}
}

func (d *dumper) dumpDefinitions(kind catalog.Object) {
	for _, def := range d.definitionsOf(kind) {
		refuseTemporary(def.Name, def.Temporary)
		d.schema = append(d.schema, d.definitionScript(def)...)
		if def.Sequence == nil {
			continue
		}
		if position, taken := d.position(def); taken || position != def.Sequence.Start {
			d.afterLoad = append(d.afterLoad, fmt.Sprintf("SELECT setval(%s, %d, %t);", ast.QuoteString(d.quoted(def.Name)), position, taken))
		}
	}
}

// dumpTable puts parents before their children. Where they form a cycle, a foreign key waits until the rows are there.
func (d *dumper) dumpTable(table catalog.Table) {
	def := table.Def().Clone()
	if d.started[fold(def.Name)] {
		return
	}
	refuseTemporary(def.Name, def.Temporary)
	d.started[fold(def.Name)] = true
	for _, key := range def.ForeignKeys {
		if parent, ok := d.Catalog.Table(key.Parent); ok {
			d.dumpTable(parent)
		}
	}
	d.made[fold(def.Name)] = true
	var stored []int
	for i, c := range def.Columns {
		if c.Generated == "" {
			stored = append(stored, i)
		}
		if c.Identity {
			next, err := table.NextIdentity(i, 0)
			check(ast.Pos(0), err)
			def.Columns[i].IdentityStart = next
		}
	}
	name, columns := d.quoted(def.Name), quotedColumns(def, stored)
	d.schema = append(d.schema, d.tableScript(def, func(c constraint) bool {
		waits := !d.made[fold(c.foreign.Parent)]
		if waits {
			d.afterLoad = append(d.afterLoad, "ALTER TABLE "+name+" ADD "+c.clause()+";")
		}
		return waits
	})...)
	file := DumpFile{Name: d.fileName(def.Name), Query: "SELECT " + strings.Join(columns, ", ") + " FROM " + catalog.MainSchema + "." + ast.QuoteName(def.Name)}
	d.files = append(d.files, file)
	path := ast.QuoteString(filepath.ToSlash(filepath.Join(d.export.Directory, file.Name)))
	d.load = append(d.load, "COPY "+name+" "+listed(columns)+" FROM "+path+" "+listed(d.loadOptions())+";")
}

var unsafeInFileName = regexp.MustCompile(`[^a-z0-9]+`)

// fileName starts with a number, which keeps apart the names that have lost characters.
func (d *dumper) fileName(table string) string {
	const longestStem = 100
	stem := unsafeInFileName.ReplaceAllString(fold(table), "_")
	name := fmt.Sprintf("%d_%s.%s", len(d.files)+1, stem[:min(len(stem), longestStem)], d.export.Format)
	if d.export.Format == "csv" {
		name += map[string]string{"gzip": ".gz", "zstd": ".zst"}[fold(d.export.Options["compression"].Text())]
	}
	return name
}

// loadOptions leave nothing about the files to be detected.
func (d *dumper) loadOptions() []string {
	options := []string{"FORMAT " + ast.QuoteString(d.export.Format), "hive_partitioning false"}
	if d.export.Format != "csv" {
		return options
	}
	given := func(otherwise string, names ...string) string {
		for _, name := range names {
			if v, ok := d.export.Options[name]; ok {
				return v.SQL()
			}
		}
		return otherwise
	}
	quote := given(`'"'`, "quote")
	return append(options, "auto_detect false", "header "+given("true", "header"), "delimiter "+given("','", "delim", "delimiter", "sep"),
		"quote "+quote, "escape "+given(quote, "escape"))
}
