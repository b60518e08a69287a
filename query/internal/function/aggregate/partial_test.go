package aggregate

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

var addStates = flag.Bool("add-states", false, "append the states that testdata/states.txt lacks")

const statesPath = "testdata/states.txt"

// aggregateOf returns the result of f for one group of all rows.
func aggregateOf(t *testing.T, f *Func, args ...*column.Vector) column.Value {
	t.Helper()
	a, groups := f.New(resource.NewAccount(0)), make([]uint32, args[0].Len)
	defer a.Free()
	a.Grow(2)
	for i := range groups {
		groups[i] = 1
	}
	var rows Rows
	var out column.Vector
	rows.SetGroups(groups)
	if err := a.Update(args, &rows); err != nil {
		t.Fatal(f.Name, err)
	}
	if err := a.Finish(groups[:1], &out); err != nil {
		t.Fatal(f.Name, err)
	}
	return out.Value(0)
}

func sampleArguments(t *testing.T, f *Func, constant *column.Value, rows int) []*column.Vector {
	args := make([]*column.Vector, len(f.Params))
	for i, typ := range f.Params {
		values := make([]column.Value, rows)
		for row := range values {
			var err error
			if values[row], err = column.ParseValue(typ, fmt.Sprint(1+(row*(7+4*i))%1009), nil); err != nil {
				t.Fatal(err)
			}
		}
		args[i] = column.VectorOf(typ, values...)
	}
	if constant != nil {
		args[1].ResetConstant(*constant, rows)
	}
	return args
}

// Databases hold the states that are bytes, so those that an earlier version wrote must give the same results for ever.
func TestStoredStates(t *testing.T) {
	text, err := os.ReadFile(statesPath)
	if err != nil {
		t.Fatal(err)
	}
	stored := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, state, _ := strings.Cut(strings.TrimSpace(line), ": ")
		stored[name] = state
	}
	for _, d := range Docs() {
		for _, typ := range []column.Type{column.BigInt, column.HugeInt, column.Double} {
			funcs, constants := overloads(d.Names[0], typ)
			for i, f := range funcs {
				partial := f.Partial()
				if partial == nil || !partial.Result.Equal(column.Blob) {
					continue
				}
				sizes := []int{5}
				if strings.HasPrefix(f.Name, "approx_") { // which change their form as they grow
					sizes = append(sizes, column.BatchRows)
				}
				for _, rows := range sizes {
					name, args := fmt.Sprint(d.Names[0], f.Params, " of ", rows, ", constant ", constants[i] != nil), sampleArguments(t, f, constants[i], rows)
					if stored[name] == "" && *addStates {
						stored[name] = packState(aggregateOf(t, partial, args...).Text())
						text = fmt.Appendf(text, "%s: %s\n", name, stored[name])
					}
					state, err := io.ReadAll(flate.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(stored[name]))))
					if err != nil {
						t.Fatalf("%s has no sample; run with -add-states: %v", name, err)
					}
					got := aggregateOf(t, f.Merging(true), column.VectorOf(column.Blob, column.NewText(column.Blob, string(state))))
					if want := aggregateOf(t, f, args...); !closeTo(got, want) {
						t.Errorf("%s: the stored state gives %s, want %s", name, got, want)
					}
				}
			}
		}
	}
	if *addStates {
		if err := os.WriteFile(statesPath, text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func packState(state string) string {
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.BestCompression)
	_, _ = io.WriteString(w, state)
	_ = w.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}
