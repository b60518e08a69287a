package worker

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Result is the answer to a query, in a form that is the same for all engines.
type Result struct {
	Names, Types []string
	Rows         [][]Cell
}

// A Cell is one value. Equal values have equal texts, unless one is a Float.
type Cell struct {
	Text        string
	Null, Float bool
}

func (c Cell) String() string {
	if c.Null {
		return "NULL"
	}
	return c.Text
}

func read(ctx context.Context, conn *sql.Conn, query string, keep bool) (result Result, err error) {
	rows, err := conn.QueryContext(ctx, query)
	if err != nil {
		return result, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return result, err
	}
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i, c := range columns {
		result.Names, result.Types = append(result.Names, c.Name()), append(result.Types, c.DatabaseTypeName())
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return result, err
		}
		if keep {
			row := make([]Cell, len(values))
			for i, value := range values {
				row[i] = cellOf(value, result.Types[i])
			}
			result.Rows = append(result.Rows, row)
		}
	}
	return result, rows.Err()
}

func cellOf(value any, sqlType string) Cell {
	switch value := value.(type) {
	case nil:
		return Cell{Null: true}
	case float32:
		return cellOf(float64(value), sqlType)
	case float64:
		return Cell{Text: strconv.FormatFloat(value, 'g', -1, 64), Float: true}
	case time.Time:
		return Cell{Text: value.UTC().Format(time.RFC3339Nano)}
	case []byte:
		return Cell{Text: string(value)}
	}
	text := fmt.Sprint(value)
	if strings.HasPrefix(sqlType, "DECIMAL") && strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return Cell{Text: text}
}
