package postgres

import (
	"testing"

	"github.com/cairn/cairn/column"
)

func FuzzArrays(f *testing.F) {
	for _, seed := range []string{"", "NULL", `a\b`, ` "a", 'b' `, "{{1},{2}}", `{"\\x01", a\ ,null}`, `\x0`, `\001\\`, "é"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, item string) {
		for _, element := range []column.Type{column.Varchar, column.Blob} {
			list := column.List(element)
			_, _ = Respell(item, column.List(list)) // any text may be refused, but with no panic
			first, err := column.ParseValue(column.Varchar, item, nil)
			if err != nil {
				return
			}
			want := column.NewNested(list, []column.Value{column.NewText(element, first.Text()), column.NullOf(element)})
			text := ArrayFormatter(Formatter(element, nil))(nil, column.VectorOf(list, want), 0)
			own, err := Respell(string(text), list)
			if err != nil {
				t.Fatal(err)
			}
			got, err := column.ParseValue(list, own, nil)
			if items := got.Items(); err != nil || len(items) != 2 || items[0].IsNull() || items[0].Text() != item || !items[1].IsNull() {
				t.Fatalf("%s became %s, and then %v: %v", text, own, got, err)
			}
		}
	})
}
