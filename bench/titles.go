package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/db"
)

// titleFilters holds filters on the encoded wiki_titles against decoding them to Go strings and
// testing those, both on one thread. It needs no peer.
type titleFilters struct{}

func (titleFilters) run(h *harness, name string) (*report, error) {
	tables, err := realTables()
	i := slices.IndexFunc(tables, func(t realTable) bool { return t.Name == "wiki_titles" })
	if i < 0 {
		return nil, err
	}
	r := h.newFigures(name, "filters on wiki_titles", "filter", "rows kept", "in place, ms", "on Go strings, ms", "ratio")
	return r, h.withScratchDB(func(s scratchDB) error {
		if err := s.exec(tables[i].load(1)); err != nil {
			return err
		}
		s.threads = 1
		return s.use(func(store *db.DB) error {
			return errors.Join(
				h.timeTitles(r, store, "The%", strings.HasPrefix, 3), h.timeTitles(r, store, "List_of%", strings.HasPrefix, 3),
				h.timeTitles(r, store, "%ing", strings.HasSuffix, 3), h.timeTitles(r, store, "%(film)", strings.HasSuffix, 3),
				h.timeTitles(r, store, "%John%", strings.Contains, 0))
		})
	})
}

func (h *harness) timeTitles(r *report, store *db.DB, pattern string, test func(title, part string) bool, atLeast float64) error {
	var got, want int64
	inPlace, err := h.fastest(func() (err error) {
		got, err = queryNumber(store, "SELECT count(*) FROM t WHERE title LIKE '"+strings.ReplaceAll(pattern, "_", "!_")+"' ESCAPE '!'")
		return err
	})
	decoded, decodingErr := h.fastest(func() (err error) {
		want, err = countStrings(store, strings.Trim(pattern, "%"), test)
		return err
	})
	if err = errors.Join(err, decodingErr); err == nil && got != want {
		err = fmt.Errorf("%s keeps %d rows, and should keep %d", pattern, got, want)
	}
	r.Figures.add(pattern, float64(got), inPlace/1e6, decoded/1e6, decoded/inPlace)
	if atLeast > 0 {
		r.Targets = append(r.Targets, target{Name: pattern, Value: decoded / inPlace, AtLeast: atLeast, Detail: "times as fast"})
	}
	return err
}

func countStrings(store *db.DB, part string, test func(title, part string) bool) (count int64, err error) {
	rows, err := store.Query(context.Background(), "SELECT title FROM t")
	if err != nil {
		return 0, err
	}
	for b := rows.NextBatch(); b != nil; b = rows.NextBatch() {
		for row := range b.Len {
			if v := b.Columns[0]; !v.IsNull(row) && test(string(v.Bytes(row)), part) {
				count++
			}
		}
	}
	return count, rows.Close()
}
