package main

import (
	"bytes"
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPublishShowsLossesAndFailures(t *testing.T) {
	r := &report{Suite: "sample", Scale: 1}
	r.add(outcome{Name: "win", Cairn: &timing{Median: 1, First: 1}, DuckDB: &timing{Median: 4, First: 1}})
	r.add(outcome{Name: "a<b", Cairn: &timing{Median: 2, First: 1}, DuckDB: &timing{Median: 1, First: 1}})
	r.add(outcome{Name: "broken", Error: "no"})
	var reports, tables bytes.Buffer
	file := filepath.Join(t.TempDir(), "chart.svg")
	if err := r.print(&reports, true); err != nil {
		t.Fatal(err)
	}
	if err := publish(&reports, &tables, file); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"| 1.41 | **0.50** (a<b) | 1 of 3 | 1 |", "| win | 4.00 |", "| broken | **failed** |"} {
		if !strings.Contains(tables.String(), want) {
			t.Errorf("the tables lack %q:\n%s", want, &tables)
		}
	}
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var chart struct {
		Rects []struct {
			X     float64 `xml:"x,attr"`
			Width string  `xml:"width,attr"`
			Fill  string  `xml:"fill,attr"`
		} `xml:"rect"`
	}
	if err := xml.Unmarshal(text, &chart); err != nil {
		t.Fatal(err)
	}
	if win, loss := chart.Rects[1], chart.Rects[2]; loss.Fill != lossColor || loss.X >= win.X || win.Width != "340.0" || loss.Width != "170.0" {
		t.Errorf("got the bars %+v and %+v, want a red one to the left, half as long as the other", win, loss)
	}
}

func TestGrowthNamesTheSteepestQueryFirst(t *testing.T) {
	at := func(scale float64, cpu ...float64) *report {
		r := &report{Suite: "sample", Scale: scale}
		for i, name := range []string{"linear", "steep"} {
			r.add(outcome{Name: name, Cairn: &timing{CPU: cpu[i]}, DuckDB: &timing{CPU: 100 * scale}})
		}
		return r
	}
	var table strings.Builder
	writeGrowth(&table, []*report{at(0.1, 5, 5), at(1, 50, 500)})
	if want := "| steep | 100 | 10.0 |\n| linear | 10.0 | 10.0 |\n"; !strings.HasSuffix(table.String(), want) {
		t.Errorf("got\n%s", &table)
	}
}
