package db

import (
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/engine"
)

// A session shows a connection to the binder, which runs while the connection is locked.
type session struct{ conn *Conn }

func (s session) Variables() map[string]column.Value { return s.conn.variables }

func (s session) Prepared() map[string]string {
	texts := make(map[string]string, len(s.conn.prepared))
	for name, st := range s.conn.prepared {
		texts[name] = st.Text()
	}
	return texts
}

func (s session) Settings() []engine.Setting { return s.conn.listSettings() }

func (c *Conn) setVariable(s *engine.SetVariable) {
	if s.Reset {
		delete(c.variables, s.Name)
		return
	}
	if c.variables == nil {
		c.variables = map[string]column.Value{}
	}
	c.variables[s.Name] = s.Value
}

func (c *Conn) prepare(name string, st *engine.Statement) {
	if c.prepared == nil {
		c.prepared = map[string]*statement{}
	}
	c.prepared[name] = &statement{Statement: st}
}

func (c *Conn) deallocate(name string) {
	if name == "" {
		clear(c.prepared)
	}
	delete(c.prepared, name)
}

// takeVariables fills the named parameters of a statement that has been given no arguments from the variables.
func (j *job) takeVariables() error {
	if j.statement.build != nil || j.statement.NumParams() <= len(j.Params) {
		return nil
	}
	for _, name := range j.statement.ParamNames() {
		value, ok := j.conn.variables[strings.ToLower(name)]
		if !ok {
			return sqlstate.UndefinedParameter.Errorf("no argument was given for the parameter $%s, and there is no variable of that name", name)
		}
		j.Params = append(j.Params, value)
	}
	j.Start(j.ctx)
	return nil
}

// executePrepared makes the job that of the prepared statement, and runs it.
func (j *job) executePrepared(s *engine.Execute) (err error) {
	st := j.conn.prepared[s.Name]
	if st == nil {
		return sqlstate.InvalidStatementName.Errorf("there is no prepared statement %s", textform.QuoteName(s.Name))
	}
	var args arguments
	for i, value := range s.Args {
		if s.ArgNames != nil {
			if args.find(s.ArgNames[i]) >= 0 {
				return sqlstate.SyntaxError.Errorf("the argument $%s was given twice", s.ArgNames[i])
			}
			args.names = append(args.names, s.ArgNames[i])
		}
		args.values = append(args.values, value)
	}
	for _, name := range st.ParamNames() {
		if value, ok := j.conn.variables[strings.ToLower(name)]; ok && args.names != nil && args.find(name) < 0 {
			args.names, args.values = append(args.names, name), append(args.values, value)
		}
	}
	params, err := args.deal([]*statement{st})
	if err != nil {
		return sqlstate.SyntaxError.Errorf("cannot execute %s: %w", textform.QuoteName(s.Name), err)
	}
	if s.Explain {
		st = &statement{Statement: st.Explained(s.Analyze)}
	}
	j.statement, j.Params = st, params[0]
	j.Start(j.ctx)
	return j.dispatch()
}
