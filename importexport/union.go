package importexport

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
)

// A union is several files as one table. A column that a file lacks is NULL in its rows.
type union struct {
	schema column.Schema
	parts  []*part
	zone   *time.Location
	// nameColumn is the position of the column that holds each row's file name, or -1.
	nameColumn int
}

type part struct {
	name   string
	source column.Source
	// positions has the file's column for each of the union's. It is -1, or ends, where there is none.
	positions []int
}

func (p *part) position(unionColumn int) int {
	if unionColumn < len(p.positions) {
		return p.positions[unionColumn]
	}
	return -1
}

// newUnion reads several files as one table. Columns are matched by name and take their common type, and are NULL in the
// rows of a file that lacks them.
func newUnion(ctx context.Context, in *format.Input, sources []column.Source, withName bool) (column.Source, error) {
	if len(sources) == 1 && !withName {
		return sources[0], nil
	}
	u, byName := &union{zone: in.Zone, nameColumn: -1}, make(map[string]int)
	for i, source := range sources {
		u.add(&part{name: in.Files[i].Name, source: source}, byName)
	}
	for i := range u.schema {
		if err := u.settleType(ctx, in, i); err != nil {
			return nil, err
		}
	}
	for _, p := range u.parts {
		if own := len(p.source.Schema()); 0 < own && own < len(u.schema) {
			in.Note(fmt.Sprintf("%s has %d of the %d columns; the others are NULL in its rows", p.name, own, len(u.schema)))
		}
	}
	if withName {
		if _, taken := byName["filename"]; taken {
			return nil, errors.New("option filename adds a column of that name, which the files have already")
		}
		u.nameColumn, u.schema = len(u.schema), append(u.schema, column.Field{Name: "filename", Type: column.Varchar})
	}
	return u, nil
}

func (u *union) add(p *part, byName map[string]int) {
	p.positions = slices.Repeat([]int{-1}, len(u.schema))
	for own, field := range p.source.Schema() {
		i, known := byName[strings.ToLower(field.Name)]
		if !known || p.positions[i] >= 0 {
			byName[strings.ToLower(field.Name)] = len(u.schema)
			u.schema, p.positions = append(u.schema, field), append(p.positions, own)
			continue
		}
		p.positions[i] = own
	}
	u.parts = append(u.parts, p)
}

func (u *union) Schema() column.Schema { return u.schema }

func (u *union) Stats(int) column.Stats { return column.Stats{} }

func (u *union) EstimateRows() (rows int64) {
	for _, p := range u.parts {
		rows += p.source.EstimateRows()
	}
	return rows
}

func (u *union) Scan(ctx context.Context, request column.ScanRequest) (column.Scan, error) {
	return &unionScan{ctx: ctx, union: u, request: request}, nil
}

// translate returns a request in a part's own columns. It fails unless the part has them all,
// with the union's types.
func (u *union) translate(p *part, request column.ScanRequest) (column.ScanRequest, bool) {
	ok := true
	own := func(columns []int) []int {
		positions := make([]int, len(columns))
		for i, c := range columns {
			positions[i] = p.position(c)
			ok = ok && positions[i] >= 0 && p.source.Schema()[positions[i]].Type.Equal(u.schema[c].Type)
		}
		return positions
	}
	request.Columns, request.Filters = own(request.Columns), slices.Clone(request.Filters)
	for i, filter := range request.Filters {
		request.Filters[i].Columns = own(filter.Columns)
	}
	return request, ok
}
