package db

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/sqlstate"
)

// arguments are the values given with some SQL.
type arguments struct {
	values []column.Value
	names  []string // nil if none has a name
}

func argumentsOf(given []any) (arguments, error) {
	args := arguments{values: make([]column.Value, len(given))}
	for i, value := range given {
		name := ""
		if named, ok := value.(sql.NamedArg); ok {
			name, value = named.Name, named.Value
		}
		if err := args.set(i, name, value); err != nil {
			return args, err
		}
	}
	return args, nil
}

func (a *arguments) set(i int, name string, value any) (err error) {
	defer resource.Recover(&err)
	if a.values[i], err = column.ValueOf(value); err != nil {
		return sqlstate.InvalidParameterValue.Errorf("argument %d: %w", i+1, err)
	}
	if name == "" {
		return nil
	}
	if a.find(name) >= 0 {
		return sqlstate.ProtocolViolation.Errorf("the argument $%s was given twice", name)
	}
	if a.names == nil {
		a.names = make([]string, len(a.values))
	}
	a.names[i] = name
	return nil
}

func (a *arguments) find(name string) int {
	return slices.IndexFunc(a.names, func(given string) bool { return strings.EqualFold(given, name) })
}

// deal hands each statement its parameters: by name, or else the next in order.
func (a *arguments) deal(statements []*statement) ([][]column.Value, error) {
	if a.names != nil {
		return a.dealByName(statements)
	}
	wanted := 0
	for _, s := range statements {
		wanted += s.NumParams()
	}
	if len(a.values) == 0 && len(statements) == 1 && statements[0].ParamNames() != nil { // see job.takeVariables
		return [][]column.Value{nil}, nil
	}
	if wanted != len(a.values) {
		return nil, fmt.Errorf("the SQL has %d parameters, but was given %d arguments", wanted, len(a.values))
	}
	params, rest := make([][]column.Value, len(statements)), a.values
	for i, s := range statements {
		params[i], rest = rest[:s.NumParams()], rest[s.NumParams():]
	}
	return params, nil
}

func (a *arguments) dealByName(statements []*statement) ([][]column.Value, error) {
	if slices.Contains(a.names, "") {
		return nil, fmt.Errorf("either all arguments have names or none, but argument %d has none", slices.Index(a.names, "")+1)
	}
	params, used := make([][]column.Value, len(statements)), make([]bool, len(a.values))
	for i, s := range statements {
		if len(s.ParamNames()) != s.NumParams() {
			return nil, fmt.Errorf("the argument $%s has a name, but the SQL has parameters without", a.names[0])
		}
		for _, name := range s.ParamNames() {
			at := a.find(name)
			if at < 0 {
				return nil, fmt.Errorf("no argument was given for the parameter $%s", name)
			}
			params[i], used[at] = append(params[i], a.values[at]), true
		}
	}
	if unused := slices.Index(used, false); unused >= 0 {
		return nil, fmt.Errorf("the SQL has no parameter $%s", a.names[unused])
	}
	return params, nil
}
