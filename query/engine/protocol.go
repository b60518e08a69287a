package engine

import (
	"strconv"
	"strings"

	"github.com/cairn/cairn/query/internal/sql/ast"
)

// This file tells a server of PostgreSQL's protocol what it must know of a statement beside its result.

// Command returns the words by which PostgreSQL reports that such a statement is done, such as SELECT or CREATE TABLE.
func (s *Statement) Command() string {
	switch node := s.parsed.Node.(type) {
	case *ast.Query:
		return "SELECT"
	case *ast.Insert:
		return "INSERT"
	case *ast.Update:
		return "UPDATE"
	case *ast.Delete:
		return "DELETE"
	case *ast.Merge:
		return "MERGE"
	case *ast.Begin:
		return "BEGIN"
	case *ast.Commit:
		return "COMMIT"
	case *ast.Rollback:
		return "ROLLBACK"
	case *ast.CreateTable:
		return "CREATE TABLE"
	case *ast.CreateView:
		return "CREATE VIEW"
	case *ast.Refresh:
		return "REFRESH MATERIALIZED VIEW"
	case *ast.CreateIndex:
		return "CREATE INDEX"
	case *ast.Drop:
		return "DROP " + strings.ToUpper(string(node.Kind))
	case *ast.Alter:
		return "ALTER " + strings.ToUpper(string(node.Kind))
	}
	text := s.Text()
	if end := strings.IndexFunc(text, func(r rune) bool { return r|0x20 < 'a' || r|0x20 > 'z' }); end >= 0 {
		text = text[:end]
	}
	return strings.ToUpper(text)
}

// Offset returns where the statement begins in the SQL that it was parsed from, in bytes.
func (s *Statement) Offset() int { return s.parsed.Start }

// EndsTransaction reports whether the statement is COMMIT or a ROLLBACK of the whole.
func (s *Statement) EndsTransaction() bool {
	switch s.parsed.Node.(type) {
	case *ast.Commit, *ast.Rollback:
		return true
	}
	return false
}

// Setting returns the name, in lower case, that a SET of a constant or a RESET has, and the value.
func (s *Statement) Setting() (name, value string, ok bool) {
	set, ok := s.parsed.Node.(*ast.Set)
	if !ok {
		return "", "", false
	}
	value, ok = constantText(set.Value)
	return strings.ToLower(set.Name.Name), value, ok
}

func constantText(e ast.Expr) (text string, ok bool) {
	if literal, ok := e.(*ast.Literal); ok {
		return literal.Text, true
	}
	return "", e == nil
}

// A ClientCopy is a COPY ... TO STDOUT or FROM STDIN, as SQL that does its work.
type ClientCopy struct {
	// Query has the rows to send, or the columns to receive.
	Query string
	// Options go by their names in lower case. One that has no value is "true".
	Options map[string]string

	from *ast.CopyFrom
}

// ClientCopy returns nil for any other statement.
func (s *Statement) ClientCopy() *ClientCopy {
	c := &ClientCopy{Options: map[string]string{}}
	var options []ast.Option
	switch node := s.parsed.Node.(type) {
	case *ast.CopyTo:
		if _, client := node.Path.(*ast.ClientStream); !client {
			return nil
		}
		c.Query, options = ast.FormatQuery(node.Query), node.Options
	case *ast.CopyFrom:
		if _, client := node.Path.(*ast.ClientStream); !client {
			return nil
		}
		columns := []string{"*"}
		for i, name := range node.Columns {
			columns = append(columns[:i], QuoteName(name.Name))
		}
		c.from, options = node, node.Options
		c.Query = "SELECT " + strings.Join(columns, ", ") + " FROM " + c.table()
	default:
		return nil
	}
	for _, option := range options {
		text, constant := constantText(option.Value)
		if option.Value == nil {
			text = "true"
		} else if !constant {
			text = ast.Format(option.Value)
		}
		c.Options[strings.ToLower(option.Name.Name)] = text
	}
	return c
}

func (c *ClientCopy) table() string {
	if c.from.Table.Schema == "" {
		return QuoteName(c.from.Table.Name)
	}
	return QuoteName(c.from.Table.Schema) + "." + QuoteName(c.from.Table.Name)
}

// Receives reports whether the rows come from the client.
func (c *ClientCopy) Receives() bool { return c.from != nil }

// Insert returns the statement that adds received rows. Its parameters are a list for each of the named columns.
func (c *ClientCopy) Insert(names []string) string {
	columns, lists := make([]string, len(names)), make([]string, len(names))
	for i, name := range names {
		columns[i], lists[i] = QuoteName(name), "unnest($"+strconv.Itoa(i+1)+")"
	}
	return "INSERT INTO " + c.table() + " (" + strings.Join(columns, ", ") + ") SELECT " + strings.Join(lists, ", ")
}
