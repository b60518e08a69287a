package segment

import (
	"bytes"
	"testing"

	"github.com/cairn/cairn/column"
)

// FuzzShred takes each line for a document. Even what is not JSON must come back as it went in, and no path may panic.
func FuzzShred(f *testing.F) {
	f.Add([]byte("{\"a\": 1, \"b\": {\"a\": \"x\"}}\n{\"b\":{},\"a\":-0.50,\"a\":2}\n[1]\n\n{\"\\u0061\":1e3 }"))
	f.Fuzz(func(t *testing.T, text []byte) {
		lines := bytes.Split(text, []byte("\n"))
		lines = lines[:min(len(lines), column.BatchRows)]
		v := column.NewVector(column.JSON, len(lines))
		for row, line := range lines {
			v.SetBytes(row, line)
		}
		data, _, err := new(Builder).Build(column.JSON, []*column.Vector{v}, Options{Encoding: shreddedName, Quick: true})
		if err != nil {
			t.Fatal(err)
		}
		s, err := Open(data, column.JSON)
		if err != nil {
			t.Fatal(err)
		}
		var rows selection
		var got column.Vector
		rows.reset(len(lines))
		rows.addRange(0, len(lines))
		s.root.narrowTo(column.JSONPath{}.Under("b").Under("a"), len(lines)).read(&got, &rows)
		s.root.read(&got, &rows)
		for row, line := range lines {
			if !bytes.Equal(got.Bytes(row), line) {
				t.Errorf("%q comes back as %q", line, got.Bytes(row))
			}
		}
	})
}
