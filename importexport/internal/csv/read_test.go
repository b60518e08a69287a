package csv_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
)

func TestRead(t *testing.T) {
	const clean = "id BIGINT, name VARCHAR | 1 'ann' | 2 'bo'"
	for _, c := range []struct{ name, text, options, want, note string }{
		{name: "no last newline", text: "id,name\n1,ann\n2,bo", want: clean},
		{name: "mark and quoted header", text: "\xEF\xBB\xBF\"id\",\"name\"\r\n1,\"ann\"\r\n2,\"bo\"\r\n", want: clean},
		{name: "CR", text: "id;name\r1;ann\r2;bo\r", want: clean},
		{name: "blank lines", text: "\nid\tname\n\n1\tann\n \n2\tbo\n\n", want: clean},
		{name: "title", text: "Staff, by id, 2025\n\nid;name\n1;ann\n2;bo\n", want: clean, note: "title"},
		{name: "padded title", text: "Staff,\n,\nid,name\n1,ann\n2,bo\n", want: clean, note: "title"},
		{name: "sep line", text: "sep=:\nid:name\n1:ann\n2:bo\n", want: clean},
		{name: "spaces after commas", text: "id, name\n1, \"ann\"\n2, bo\n", want: clean},
		{name: "delimiter at the end", text: "id|name|\n1|ann|\n2|bo|\n", want: clean},
		{name: "apostrophes", text: "id,name\n1,'ann'\n2,'bo'\n", want: clean},
		{name: "comments", text: "# a,\"b\nid,name\n1,ann\n#,\"x\n2,bo\n", options: "comment=#", want: clean},
		{name: "long delimiter", text: "x\nid||name\n1||\"ann\"\n2||bo\n", options: "delim=|| skip=1", want: clean},
		{name: "empty rows skipped", text: "id,name\n1,ann\n,\n2,bo\n", options: "skip_empty_rows=true", want: clean},
		{name: "names", text: "1,ann\n2,bo\n", options: "names=[id,name]", want: clean},
		{name: "columns", text: "1,ann\n2,bo\n", options: "columns={id=BIGINT,name=VARCHAR}", want: clean},
		{name: "empty rows", text: "a,b\n1,2\n,\n", want: "a BIGINT, b BIGINT | 1 2 | NULL NULL", note: "skip_empty_rows"},
		{name: "UTF-16", text: "\xff\xfea\x00\n\x00\xe9\x00\n\x00", want: "a VARCHAR | 'é'"},
		{name: "latin-1", text: "a\n\xe9\n", options: "encoding=latin-1", want: "a VARCHAR | 'é'"},
		{name: "backslashes", text: `a,b` + "\n" + `"x\"y\\",1`, want: `a VARCHAR, b BIGINT | 'x"y\' 1`},
		{name: "inches", text: "a,b\n5\" disk,1\n", want: `a VARCHAR, b BIGINT | '5" disk' 1`},
		{name: "odd names", text: "a,A,,a_1\n1,2,3,4\n", want: "a BIGINT, A_1 BIGINT, column2 BIGINT, a_1_1 BIGINT | 1 2 3 4"},
		{name: "no header", text: "1,x\n2,y\n", want: "column0 BIGINT, column1 VARCHAR | 1 'x' | 2 'y'"},
		{name: "years as names", text: "land,2019,2020\nx,5,9\n", want: `land VARCHAR, "2019" BIGINT, "2020" BIGINT | 'x' 5 9`},
		{name: "one column of commas", text: "price\n1,25\n2,5\n", want: "price DOUBLE | 1.25 | 2.5"},
		{name: "one column of people", text: "name\nLee, Ann\nDay, Di\n", want: "name VARCHAR | 'Lee, Ann' | 'Day, Di'"},
		{name: "padding", text: "a,b\n1\n2,x\n", options: "null_padding=true", want: "a BIGINT, b VARCHAR | 1 NULL | 2 'x'"},

		{name: "leading zeros", text: "account,seats\n00420,3\n420,5\n0,0\n", want: "account VARCHAR, seats BIGINT | '00420' 3 | '420' 5 | '0' 0", note: "leading zero"},
		{name: "long ids", text: "a,b,c\n9223372036854775807,9223372036854775808,9007199254740993\n1,1,0.5\n", note: "lose digits",
			want: "a BIGINT, b VARCHAR, c VARCHAR | 9223372036854775807 '9223372036854775808' '9007199254740993' | 1 '1' '0.5'"},
		{name: "long fractions", text: "a,b\n1.000000000000000056e-01,90071992547409931.07\n", want: "a DOUBLE, b VARCHAR | 0.1 '90071992547409931.07'", note: "lose digits"},
		{name: "missing values", text: "n,s,d\n1,NA,NULL\nNA,x,2020-01-02\n", want: "n BIGINT, s VARCHAR, d DATE | 1 'NA' NULL | NULL 'x' 2020-01-02"},
		{name: "nullstr", text: "n,s\n-999,-999\n1,\n2,\"-999\"\n3,x\n", options: "nullstr=-999", want: "n BIGINT, s VARCHAR | NULL NULL | 1 '' | 2 '-999' | 3 'x'"},
		{name: "decimal comma", text: "sku;price\nA;1.001,25\nB;-0,50\n", want: "sku VARCHAR, price DOUBLE | 'A' 1001.25 | 'B' -0.5"},
		{name: "ambiguous comma", text: "a;b\n1,250;1\n", want: "a VARCHAR, b BIGINT | '1,250' 1", note: "decimal_separator"},
		{name: "comma by option", text: "a;b\n1,250;1.200\n", options: "decimal_separator=,", want: "a DOUBLE, b BIGINT | 1.25 1200"},
		{name: "comma beside points", text: "a;b\n1,250;0.5\n", want: "a BIGINT, b DOUBLE | 1250 0.5"},
		{name: "point beside commas", text: "a;b\n1.250;0,5\n", want: "a VARCHAR, b DOUBLE | '1.250' 0.5", note: "decimal_separator"},
		{name: "addresses", text: "ip,n\n192.168.100.200,1\n", want: "ip VARCHAR, n BIGINT | '192.168.100.200' 1"},
		{name: "dates and codes", text: "release,rack,shipped,paid\n2.11.3,12_3_4,2025-02-03,04/03/2025\n2.12.1,12_3_5,2025-02-14,25/03/2025\n",
			want: "release VARCHAR, rack VARCHAR, shipped DATE, paid DATE | '2.11.3' '12_3_4' 2025-02-03 2025-03-04 | '2.12.1' '12_3_5' 2025-02-14 2025-03-25"},
		{name: "ambiguous date", text: "d\n04/03/2025\n", want: "d VARCHAR | '04/03/2025'", note: "dateformat"},
		{name: "dateformat", text: "d,e\n250304,25/03/2025\n", options: "dateformat=%y%m%d", want: "d DATE, e VARCHAR | 2025-03-04 '25/03/2025'"},
		{name: "clocks", text: "a;b;c;d;e\n3/25/2025 1:05 PM;3 Feb 2025;10:15;2025-01-01T00:00:00+01:00;2025-01-01 00:00:00.000000001\n",
			want: "a TIMESTAMP, b DATE, c TIME, d TIMESTAMPTZ, e TIMESTAMP_NS | 2025-03-25 13:05:00 2025-02-03 10:15:00 2024-12-31 23:00:00+00 2025-01-01 00:00:00.000000001"},
		{name: "booleans", text: "a,b\nTRUE,1\nfalse,0\n", want: "a BOOLEAN, b BIGINT | true 1 | false 0"},
		{name: "all_varchar", text: "a,b\n1,NA\n", options: "all_varchar=true types={b=INTEGER}", want: "a VARCHAR, b INTEGER | '1' NULL"},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, buffer := range []string{"buffer_size=4194304", "buffer_size=1"} {
				r := mustRead(t, c.text, specOf(append(strings.Fields(c.options), buffer)...))
				if got := r.String(); got != c.want {
					t.Errorf("%s\n got %s\nwant %s", buffer, got, c.want)
				}
				if notes := strings.Join(r.report.Notes, "\n"); !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
					t.Errorf("the notes are %q, and should mention %q", notes, c.note)
				}
			}
		})
	}
}

func TestErrors(t *testing.T) {
	long := "a,b\n" + lines("%d,\"two\nlines\"\n", 5000)
	for _, c := range []struct{ text, options, want string }{
		{"a,b\n1,2\n3\n4,5\n", "", "input, line 3: the record has 1 field(s) and the table 2; set null_padding"},
		{"a,b\n1,2,3\n4,5,6\n", "", "line 2: the record has 3 field(s)"},
		{"a,b\r\n1,2\r\n3,\"x\r\n", "", "line 3: a quote is never closed"},
		{"a,b\n1,2\n3,\"x\"y\n", "", "line 3: text follows a closing quote"},
		{"a,b\n1,2\n3,\xe9\n", "", "line 3: the text is not UTF-8; set encoding"},
		{long + "x,y\n", "types={a=INTEGER} buffer_size=1000", "line 10002, column a: cannot read 'x' as INTEGER"},
		{"a\n1\n1.5\n", "types=[INTEGER]", "line 3, column a: cannot read '1.5' as INTEGER"},
		{"a\n300\n", "types=[TINYINT]", "cannot read '300' as TINYINT; choose a wider type"},
		{"a\n04/03/2025\n", "types=[DATE]", "set dateformat"},
		{"a\n04/03/25\n", "types=[DATE]", "two digits"},
		{"a;b\n1.250;0,5\n", "types=[DOUBLE]", "set decimal_separator"},
		{"a\n12345678901\n", "max_line_size=10", "line 2: the record is longer than 10 bytes"},
		{long + "1,\"" + strings.Repeat("x", 50_000), "max_line_size=100 buffer_size=1000", "line 10002: the record is longer than 100 bytes"},
		{"", "", "the file is empty"},
		{"a" + strings.Repeat(",a", 100_000), "", "the limit of 100000 columns"},
		{"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\x4b", "", "input: unexpected EOF"},
		{"a\n", "heder=true", "unknown option heder"},
		{"a\n", "header=maybe", "option header must be true or false"},
		{"a\n", "sep=; delim=;", "given twice"},
		{"a\n", "types={b=DATE}", "names b, which is not a column"},
		{"a\n", "dateformat=%Q", "option dateformat is not valid: there is no format code %Q"},
	} {
		if _, err := read(t, c.text, specOf(strings.Fields(c.options)...)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q with %q: got %v, want %s", c.text, c.options, err, c.want)
		}
	}
	mustRead(t, "a\n1234567890\r\n", specOf("max_line_size=10"))
}

func TestLateValues(t *testing.T) {
	const rows = 3000 // past the sample, which is one buffer
	for _, c := range []struct {
		early, late, options, want string
		retries                    int
	}{
		{"2;7", "0.75;007", "", "a DOUBLE, b VARCHAR | 1 2.0 '7' | 0 0.75 '007'", 1},
		{"1.50;2020-01-02", "x;2020-01-02 03:04", "", "a VARCHAR, b TIMESTAMP | 1 '1.50' 2020-01-02 00:00:00 | 0 'x' 2020-01-02 03:04:00", 1},
		{";04/03/2025", "5;04/30/2025", "", "a BIGINT, b DATE | 1 NULL 2025-04-03 | 0 5 2025-04-30", 0},
		{"1,25;1", "-0,50;NA", "", "a DOUBLE, b BIGINT | 1 1.25 1 | 0 -0.5 NULL", 0},
		{"1;x", "1,5;x", "types={a=DOUBLE}", "a DOUBLE, b VARCHAR | 1 1.0 'x' | 0 1.5 'x'", 1},
		{"2020-01-02;x", "03/25/2025;x", "types={a=DATE}", "a DATE, b VARCHAR | 1 2020-01-02 'x' | 0 2025-03-25 'x'", 1},
	} {
		text := "id;a;b\n" + lines("%d;"+c.early+"\n", rows) + "0;" + c.late + "\n"
		r := mustRead(t, text, specOf(append(strings.Fields(c.options), "buffer_size=8192")...))
		if got := r.ends(); got != "id BIGINT, "+c.want || len(r.rows) != rows+1 || r.retries != c.retries {
			t.Errorf("got %s in %d rows after %d retries, want %s", got, len(r.rows), r.retries, c.want)
		}
	}
}

func TestFractionAfterTheDefaultSample(t *testing.T) {
	r := mustRead(t, "id,amount\n"+lines("%d,2\n", 150_000)+"0,0.75\n", specOf())
	if got := r.ends(); got != "id BIGINT, amount DOUBLE | 1 2.0 | 0 0.75" || r.retries != 1 {
		t.Errorf("got %s after %d retries", got, r.retries)
	}
}

func TestQuotedNewlinesAcrossChunks(t *testing.T) {
	const rows = 20_000
	text := "id,msg\n" + lines("%d,\"retry\n9,failed\"\n", rows)
	for _, size := range []int{50, 4097, 100_000} {
		r := mustRead(t, text, specOf(fmt.Sprint("buffer_size=", size)))
		if len(r.rows) != rows {
			t.Fatalf("%d rows with chunks of %d", len(r.rows), size)
		}
		for i, row := range r.rows {
			if row[0].Int() != int64(i+1) || row[1].Text() != "retry\n9,failed" {
				t.Fatalf("row %d is %v with chunks of %d", i, row, size)
			}
		}
	}
}

func TestTarget(t *testing.T) {
	spec := specOf()
	spec.Target = column.Schema{{Name: "id", Type: column.Varchar}, {Name: "total", Type: column.Decimal(22, 2)}}
	for text, want := range map[string]string{
		"TOTAL,id\n90071992547409931.07,1\n0.01,2\n": "TOTAL DECIMAL(22,2), id VARCHAR | 90071992547409931.07 '1' | 0.01 '2'",
		"a|1.5|\nb||\n": "id VARCHAR, total DECIMAL(22,2) | 'a' 1.50 | 'b' NULL",
		"a,\n":          "id VARCHAR, total DECIMAL(22,2) | 'a' NULL",
		"":              "id VARCHAR, total DECIMAL(22,2)",
	} {
		if got := mustRead(t, text, spec).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWideFileAndLongValue(t *testing.T) {
	const width = 5000
	r := mustRead(t, "c"+lines(",c%d", width-1)+strings.Repeat("\n0"+lines(",%d", width-1), 60), specOf())
	if len(r.schema) != width || len(r.rows) != 60 || r.rows[59][width-1].Int() != width-1 {
		t.Errorf("%d columns and %d rows", len(r.schema), len(r.rows))
	}
	value := strings.Repeat("long, \n", 1<<20)
	if r = mustRead(t, "a,b\n1,\""+value+"\"\n2,x\n", specOf()); len(r.rows) != 2 || r.rows[0][1].Text() != value {
		t.Errorf("%d rows", len(r.rows))
	}
}

func TestNoteNamesTheOddValue(t *testing.T) {
	r := mustRead(t, "a,b\nkg,x\n1,x\n2,x\n", specOf())
	if notes := r.report.Notes; len(notes) != 1 || !strings.HasPrefix(notes[0], "column a is kept as text: 'kg'") {
		t.Errorf("the notes are %q", notes)
	}
}
