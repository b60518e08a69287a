package worker

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/hex"
	"encoding/json"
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

// Read runs a query and scans its rows, which it returns if keep is set.
func Read(ctx context.Context, conn *sql.Conn, query string, keep bool) (result Result, err error) {
	rows, err := conn.QueryContext(ctx, query)
	if err != nil {
		return result, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return result, err
	}
	for _, c := range columns {
		result.Names, result.Types = append(result.Names, c.Name()), append(result.Types, c.DatabaseTypeName())
	}
	err = result.ScanRows(rows, keep)
	return result, err
}

// A Cursor is the rows of database/sql, or those of Cairn's own API.
type Cursor interface {
	Next() bool
	Scan(targets ...any) error
	Err() error
}

// ScanRows reads rows of the result's types into Go values, and adds them to it if keep is set.
func (r *Result) ScanRows(rows Cursor, keep bool) error {
	values, targets := make([]any, len(r.Types)), make([]any, len(r.Types))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if keep {
			row := make([]Cell, len(values))
			for i, value := range values {
				row[i] = cellOf(value, r.Types[i])
			}
			r.Rows = append(r.Rows, row)
		}
	}
	return rows.Err()
}

func cellOf(value any, sqlType string) Cell {
	if value != nil && (sqlType == "JSON" || sqlType == "UUID" || sqlType == "INTERVAL" || strings.HasPrefix(sqlType, "MAP")) {
		value = commonForm(value, sqlType)
	}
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

// commonForm takes a value of a type for which each driver has Go types of its own.
func commonForm(value any, sqlType string) any {
	// Cairn's driver gives an interval as text, which prints as nanoseconds where it is a duration.
	if nanos, err := strconv.ParseInt(fmt.Sprint(value), 10, 64); err == nil && sqlType == "INTERVAL" {
		value = time.Duration(nanos)
	}
	var text []byte
	switch v := value.(type) {
	case string:
		text = []byte(v)
	case []byte:
		text = v
		if sqlType == "UUID" {
			return hex.EncodeToString(v)
		}
	case time.Duration:
		return commonForm(map[string]int64{"days": 0, "months": 0, "micros": v.Microseconds()}, sqlType)
	default:
		var err error
		if text, err = json.Marshal(v); err != nil {
			return v // a map with keys of any type
		}
	}
	if sqlType == "UUID" {
		return strings.ReplaceAll(strings.Trim(string(text), `"`), "-", "")
	}
	var parsed any
	if err := json.Unmarshal(bytes.ToLower(text), &parsed); err != nil {
		return string(text)
	}
	return parsed
}
