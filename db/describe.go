package db

import (
	"context"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
)

// Describe returns the types of the parameters of one statement, and the columns of its result, without running it.
// The first parameters may be given types. Any that is not, or is given column.Null, takes the one that its place asks for, or else VARCHAR.
func (s *Stmt) Describe(ctx context.Context, given ...column.Type) (params []column.Type, result column.Schema, _ error) {
	if len(s.statements) != 1 {
		return nil, nil, sqlstate.SyntaxError.Errorf("one statement can be described, and there are %d", len(s.statements))
	}
	values := make([]column.Value, s.statements[0].NumParams())
	for i := range values {
		if values[i] = column.NullOf(column.Null); i < len(given) {
			values[i] = column.NullOf(given[i])
		}
	}
	rows, err := s.scope.connection().execute(ctx, s.scope.tx, &statement{Statement: s.statements[0].Statement, describes: true}, values, discardRows)
	if err != nil {
		return nil, nil, err
	}
	for _, v := range values {
		params = append(params, v.Type)
	}
	return params, rows.schema, nil
}

// describe changes the job's parameters in place.
func (j *job) describe() error {
	tx, err := j.reader()
	if err == nil {
		j.prepareToBind(tx)
		j.rows.schema, err = j.Describe(j.statement.Statement)
	}
	return err
}
