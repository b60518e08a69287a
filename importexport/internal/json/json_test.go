package json_test

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/resource"
)

func specOf(options ...string) column.FileSpec {
	spec := column.FileSpec{Paths: []string{importexport.StreamPath}, Format: "json", Options: map[string]column.Value{}}
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		spec.Options[name] = column.NewText(column.Varchar, value)
	}
	return spec
}

type result struct {
	schema column.Schema
	rows   [][]column.Value
	report importexport.Report
}

// read scans as a statement would: once more if the schema has widened.
func read(t testing.TB, text string, spec column.FileSpec) (r result, err error) {
	opener := importexport.Anywhere(importexport.Config{Input: strings.NewReader(text), ParseType: func(name string) (column.Type, error) {
		return map[string]column.Type{"INT": column.Integer, "TS": column.Timestamp, "TEXT": column.Varchar, "MONEY": column.Decimal(22, 2)}[name], nil
	}})
	defer opener.Close()
	for range 2 {
		var source column.Source
		if source, err = opener.OpenSource(t.Context(), spec); err != nil {
			return r, err
		}
		r.rows, err = columntest.Scan(t.Context(), source, columntest.All(source))
		if r.schema, r.report = source.Schema(), opener.Report(); !errors.Is(err, column.ErrSchemaWidened) {
			break
		}
	}
	return r, err
}

// describe gives the schema with the first and last row, or the error.
func describe(t *testing.T, text string, options ...string) string {
	r, err := read(t, text, specOf(options...))
	if err != nil {
		return err.Error()
	}
	described := fmt.Sprintf("%s; %d", r.schema, len(r.rows))
	for i, row := range r.rows {
		if i == 0 || i == len(r.rows)-1 {
			described += " " + fmt.Sprint(row)
		}
	}
	return described
}

func TestReading(t *testing.T) {
	const cities = "city VARCHAR, n BIGINT; 2 [Oslo 3] [Lima 4]"
	many := func(line string) string { return strings.Repeat(line+"\n", 1+(1<<20)/len(line)) }
	for _, c := range []struct{ text, options, want string }{
		{`[{"city":"Oslo","n":3},{"city":"Lima","n":4}]`, "", cities},
		{`{"city":{"0":"Oslo","1":"Lima"},"n":{"0":3,"1":4}}`, "", cities},
		{`{"columns":["city","n"],"index":[0,1],"data":[["Oslo",3],["Lima",4]]}`, "", cities},
		{`{"0":{"city":"Oslo","n":3},"1":{"city":"Lima","n":4}}`, "", cities},
		{`{"city":["Oslo","Lima"],"n":[3,4]}`, "layout=columns", cities},
		{"\ufeff{\"city\":\"Oslo\",\"n\":3}\r\n\r\n{ \"N\" : 4, \"City\" : \"Lima\" }", "", cities},
		{"{\n \"city\": \"Oslo\",\n \"n\": 3\n}\n{\n \"city\": \"Lima\",\n \"n\": 4\n}\n", "buffer_size=20", cities},
		{`{"city":"Oslo","n":3}{"city":"Lima","n":4}`, "", cities},
		{`{"x":{"n":3},"y":{"n":4}}`, "orient=index", "index VARCHAR, n BIGINT; 2 [x 3] [y 4]"},
		{`{"n":{"7":3,"9":4}}`, "index=id", "id BIGINT, n BIGINT; 2 [7 3] [9 4]"},
		{`[["a",1],["b"]]`, "", "column0 VARCHAR, column1 BIGINT; 2 [a 1] [b NULL]"},
		{"[1,2]\n[3,4]\n", "", "column0 BIGINT, column1 BIGINT; 2 [1 2] [3 4]"},
		{`[1,2.5]`, "", "json DOUBLE; 2 [1.0] [2.5]"},
		{"\n", "", "input: the file is empty, so it has no columns; set columns to name them"},
		{`[]`, "", "json JSON; 0"},
		{`{"a":1,"A":2,"a":3}`, "", "a BIGINT, A_1 BIGINT; 1 [3 2]"},
		{`{"ns":1767225600000000001,"span":18446744073709551615,"ref":"9007199254740993"}
		  {"ns":1767225600000000002,"span":3,"ref":"12"}`, "",
			"ns BIGINT, span UBIGINT, ref VARCHAR; 2 [1767225600000000001 18446744073709551615 9007199254740993] [1767225600000000002 3 12]"},
		{`[{"a":-1,"b":0.5},{"a":18446744073709551615,"b":9007199254740993}]`, "", "a HUGEINT, b JSON; 2 [-1 0.5] [18446744073709551615 9007199254740993]"},
		{`{"d":"2025-01-02","t":"2025-01-02T03:04:05Z","f":NaN,"s":"\u00e9\n","l":[[1],[]],"m":[1,"a"]}`, "",
			"d DATE, t TIMESTAMPTZ, f DOUBLE, s VARCHAR, l BIGINT[][], m JSON[]; 1 [2025-01-02 2025-01-02 03:04:05+00 nan é\n [[1], []] [1, \"a\"]]"},
		{many(`{"n":1,"ctx":{"os":"linux"}}`) + `{"n":2,"ctx":{"os":"linux","arch":"arm"},"coupon":"SPRING"}`, "",
			"n BIGINT, ctx STRUCT(os VARCHAR, arch VARCHAR), coupon VARCHAR; 37451 [1 {'os': linux, 'arch': NULL} NULL] [2 {'os': linux, 'arch': arm} SPRING]"},
		{many(`{"amount":2}`) + `{"amount":0.75}`, "", "amount DOUBLE; 87383 [2.0] [0.75]"},
		{many(`{"late":null}`) + `{"late":7}`, "", "late BIGINT; 80661 [NULL] [7]"},
		{many(`{"day":"2025-01-02"}`) + `{"day":"soon"}`, "", "day VARCHAR; 52430 [2025-01-02] [soon]"},
		{`{"a":"7","b":1700000000000,"c":90071992547409931.07,"d":1}`, "columns={a=INT,b=TS,c=MONEY} epoch_unit=ms",
			"a INTEGER, b TIMESTAMP, c DECIMAL(22,2); 1 [7 2023-11-14 22:13:20 90071992547409931.07]"},
		{"{\"a\":1}\n{\"a\":1.5}", "types={a=INT}", "input, line 2, column a: cannot read '1.5' as INTEGER; choose another type, or set ignore_errors=true"},
		{"{\"a\":1,\n{\"a\":2}\n{\"a\":\"x\",}\n7\n{\"a\":3}", "ignore_errors=true", "a BIGINT; 2 [2] [3]"},
		{"{\"a\":1}\n\n{\"a\":2", "", "input, line 3: invalid JSON: unexpected EOF; set ignore_errors=true to leave the row out"},
		{"[{\"a\":1},\n{\"a\":2}", "", "input, line 2: the file ends inside the array"},
		{"[{\"a\":1},]", "", "input, line 1: a value is missing after a comma"},
	} {
		if got := describe(t, c.text, strings.Fields(c.options)...); got != c.want {
			t.Errorf("%.80s\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestLayoutsAreWrittenAndReadBack(t *testing.T) {
	table, _ := read(t, `[{"k":"x","n":1},{"k":"y","n":null}]`, specOf())
	source := column.NewMemorySource(table.schema, column.Chunk{columntest.Batch(table.schema, table.rows)})
	for layout, want := range map[string]string{
		"lines":   `{"k":"x","n":1}{"k":"y","n":null}`,
		"records": `[{"k":"x","n":1},{"k":"y","n":null}]`,
		"values":  `[["x",1],["y",null]]`,
		"columns": `{"n":{"x":1,"y":null}}`,
		"index":   `{"x":{"n":1},"y":{"n":null}}`,
		"split":   `{"columns":["n"],"data":[[1],[null]],"index":["x","y"]}`,
	} {
		var text strings.Builder
		spec := specOf("layout=" + layout)
		spec.Key = []int{0}
		if err := importexport.Write(t.Context(), &text, spec, source); err != nil || strings.ReplaceAll(text.String(), "\n", "") != want {
			t.Errorf("%s: wrote %s, %v", layout, &text, err)
		}
		if got := describe(t, text.String(), "layout="+layout); !strings.HasSuffix(got, "2 [x 1] [y NULL]") {
			t.Errorf("%s: read %s", layout, got)
		}
	}
}

func TestCorpus(t *testing.T) {
	valid, _ := filepath.Glob(filepath.Join(columntest.Corpus(t, "json", "accept"), "*.json"))
	if len(valid) == 0 {
		t.Fatal("no files")
	}
	load := func(path string) result {
		spec := specOf()
		spec.Paths, spec.Format = []string{path}, ""
		r, err := read(t, "", spec)
		if err != nil {
			t.Error(err)
		}
		return r
	}
	for _, path := range valid {
		load(path)
	}
	expected, err := os.Open(columntest.Corpus(t, "json", "records", "expected.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer expected.Close()
	for lines := stdjson.NewDecoder(expected); lines.More(); {
		var want struct {
			File    string
			Rows    int
			Columns []struct {
				Name  string
				Type  string `json:"duckdb_type"`
				Nulls int
			}
		}
		if err := lines.Decode(&want); err != nil {
			t.Fatal(err)
		}
		got := load(columntest.Corpus(t, "json", "records", want.File))
		if len(got.rows) != want.Rows || len(got.schema) != len(want.Columns) {
			t.Fatalf("%s: %d rows of %s", want.File, len(got.rows), got.schema)
		}
		// The reference widens negative numbers, and leaves times with a zone as text.
		alike := strings.NewReplacer(`"`, "", "HUGEINT", "BIGINT", "TIMESTAMPTZ", "VARCHAR")
		for i, c := range want.Columns {
			for _, row := range got.rows {
				if row[i].IsNull() {
					c.Nulls--
				}
			}
			if f := got.schema[i]; f.Name != c.Name || c.Nulls != 0 || alike.Replace(f.Type.String()) != alike.Replace(c.Type) {
				t.Errorf("%s: column %v, want %v", want.File, f, c)
			}
		}
	}
}

// FuzzRead holds the reader to encoding/json's idea of a valid array, whatever the size of chunks.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{`{"a":1,"b":[1.5,{"c":"\u00e9"}]},{"b":null,"A":true}`, `[1,"2025-01-02"],[2]`, `1e5,-0,"x"`, `{"a":1},{"a":01}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rows string) {
		text := "[" + rows + "]"
		whole, err := read(t, text, specOf("layout=records"))
		cut, cutErr := read(t, text, specOf("layout=records", "buffer_size=24"))
		if _, panicked := errors.AsType[*resource.PanicError](errors.Join(err, cutErr)); panicked || errors.Is(err, column.ErrSchemaWidened) {
			t.Fatal(err, cutErr)
		}
		if (err == nil) != (cutErr == nil) || err == nil && fmt.Sprint(whole.rows) != fmt.Sprint(cut.rows) {
			t.Fatalf("whole: %v, %v; cut: %v, %v", whole.rows, err, cut.rows, cutErr)
		}
		if err == nil && !stdjson.Valid([]byte(strings.NewReplacer("-NaN", "0", "NaN", "0", "Infinity", "0").Replace(text))) {
			t.Fatal("invalid JSON was read")
		}
	})
}

func TestLargeObjectsStayJSON(t *testing.T) {
	wide := func(keys int) string {
		members := make([]string, keys)
		for i := range members {
			members[i] = fmt.Sprintf(`"k%d":1`, i)
		}
		return `{"a":{` + strings.Join(members, ",") + "}}"
	}
	deep := func(levels int) string { return strings.Repeat(`{"a":`, levels) + "1" + strings.Repeat("}", levels) }
	for text, want := range map[string]bool{wide(200): false, wide(201): true, deep(32): false, deep(33): true} {
		if got := describe(t, text, "layout=lines"); !strings.HasPrefix(got, "a ") || strings.Contains(got, "JSON") != want {
			t.Errorf("got %s", got)
		}
	}
}
