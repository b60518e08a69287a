package pgwire

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/internal/postgres"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/engine"
)

// This file has the extended query protocol: Parse makes a prepared statement, Bind a portal of it, and Execute runs that.

type prepared struct {
	parsed *engine.Statement // nil if the SQL has none
	sql    string            // all that the client sent, of which parsed is a part
	stmt   *db.Stmt

	params []column.Type
	oids   []uint32
	result column.Schema
}

// place lets an error of the statement point into what the client sent.
func (p *prepared) place(err error) error {
	if err == nil {
		return nil
	}
	return placedError{err, p.sql[:p.parsed.Offset()], p.parsed.Text()}
}

// objectBytes is what a statement or a portal is charged beside its text, so that their number has a limit too.
const objectBytes = 4 << 10

func (p *prepared) bytes() int { return objectBytes + len(p.sql) }

func (s *session) hold(bytes int) error {
	if limit := s.server.options.MaxMessageBytes; s.heldBytes > 0 && s.heldBytes+bytes > limit+2*objectBytes {
		return sqlstate.ProgramLimitExceeded.Errorf("the connection's prepared statements and portals pass the limit of %d bytes; close some", limit)
	}
	s.heldBytes += bytes
	return nil
}

func (s *session) extended(m pgproto3.FrontendMessage) error {
	switch m := m.(type) {
	case *pgproto3.Parse:
		return s.parse(m)
	case *pgproto3.Bind:
		return s.bind(m)
	case *pgproto3.Describe:
		return s.describe(m)
	case *pgproto3.Execute:
		p, err := s.portal(m.Portal)
		if err != nil {
			return err
		}
		// A write that no Sync follows is one of a batch, which succeeds or fails whole.
		next := byte('S')
		if p.parsed != nil && p.parsed.Effect() == engine.Writes {
			if next, s.err = s.await(); s.err != nil {
				return s.err
			}
		}
		return s.execute(p, int(m.MaxRows), next != 'S')
	case *pgproto3.Close:
		if m.ObjectType == 'S' {
			s.closeStatement(m.Name)
		} else {
			s.closePortal(m.Name)
		}
		s.send(&pgproto3.CloseComplete{})
	}
	return nil
}

func (s *session) statement(name string) (*prepared, error) {
	if p := s.statements[name]; p != nil {
		return p, nil
	}
	return nil, sqlstate.InvalidStatementName.Errorf("there is no prepared statement %s", textform.QuoteName(name))
}

func (s *session) portal(name string) (*portal, error) {
	if p := s.portals[name]; p != nil {
		return p, nil
	}
	return nil, sqlstate.Code("34000").Errorf("there is no portal %s", textform.QuoteName(name))
}

func (s *session) closeStatement(name string) {
	if p := s.statements[name]; p != nil {
		s.heldBytes -= p.bytes() + len(name)
		delete(s.statements, name)
	}
}

func (s *session) closePortal(name string) {
	if p := s.portals[name]; p != nil {
		p.close()
		s.heldBytes -= p.heldBytes
		delete(s.portals, name)
	}
}

func (s *session) closePortals() {
	for name := range s.portals {
		s.closePortal(name)
	}
}

func (s *session) parse(m *pgproto3.Parse) error {
	if s.closeStatement(""); s.statements[m.Name] != nil {
		return sqlstate.Code("42P05").Errorf("there is already a prepared statement %s", textform.QuoteName(m.Name))
	}
	statements, err := s.parseSQL(m.Query)
	if err != nil {
		return placedError{err, "", m.Query}
	}
	p := &prepared{sql: m.Query}
	switch len(statements) {
	case 0:
	case 1:
		p.parsed = statements[0]
		if err := s.inferTypes(p, m.ParameterOIDs); err != nil {
			return p.place(err)
		}
	default:
		return sqlstate.SyntaxError.New("a prepared statement cannot be several")
	}
	if err := s.hold(p.bytes() + len(m.Name)); err != nil {
		return err
	}
	s.statements[m.Name] = p
	s.send(&pgproto3.ParseComplete{})
	return nil
}

// inferTypes keeps the types that the client has named. A parameter of one that Cairn lacks is read as its place asks.
func (s *session) inferTypes(p *prepared, named []uint32) (err error) {
	if p.parsed.ClientCopy() != nil || p.parsed.Effect() == engine.Controls && p.parsed.NumParams() == 0 {
		return nil
	}
	if s.failed {
		return errAborted
	}
	given := make([]column.Type, len(named))
	for i, oid := range named {
		given[i] = postgres.TypeOf(oid)
	}
	if p.stmt, err = s.db.Prepare(p.parsed.Text()); err != nil {
		return err
	}
	err = s.limited(func(ctx context.Context) (err error) {
		p.params, p.result, err = p.stmt.Describe(ctx, given...)
		return err
	})
	p.oids = make([]uint32, max(len(p.params), len(named)))
	copy(p.oids, named)
	const unknown = 705
	for i, t := range p.params {
		if p.oids[i] == 0 || p.oids[i] == unknown {
			p.oids[i], _ = postgres.OID(t)
		}
	}
	return err
}

// isBinary reads a list of formats, which has none for all text, one for all, or one each.
func isBinary(formats []int16, i int) bool {
	return len(formats) > 0 && formats[min(i, len(formats)-1)] == pgproto3.BinaryFormat
}

func (s *session) bind(m *pgproto3.Bind) error {
	statement, err := s.statement(m.PreparedStatement)
	if err != nil {
		return err
	}
	if s.closePortal(""); s.portals[m.DestinationPortal] != nil {
		return sqlstate.Code("42P03").Errorf("there is already a portal %s", textform.QuoteName(m.DestinationPortal))
	}
	if len(m.Parameters) != len(statement.oids) {
		return sqlstate.ProtocolViolation.Errorf("the statement has %d parameters, but was given %d arguments", len(statement.oids), len(m.Parameters))
	}
	p := &portal{prepared: statement, formats: m.ResultFormatCodes, args: make([]any, len(statement.params))}
	p.heldBytes = objectBytes + len(m.DestinationPortal) + 2*len(p.formats)
	for i, t := range statement.params {
		if p.args[i], err = s.codec.Parameter(t, statement.oids[i], isBinary(m.ParameterFormatCodes, i), m.Parameters[i]); err != nil {
			return fmt.Errorf("parameter $%d: %w", i+1, err)
		}
		p.heldBytes += len(m.Parameters[i])
	}
	if err := s.hold(p.heldBytes); err != nil {
		return err
	}
	s.portals[m.DestinationPortal] = p
	s.send(&pgproto3.BindComplete{})
	return nil
}

func (s *session) describe(m *pgproto3.Describe) (err error) {
	p := new(portal)
	if m.ObjectType != 'S' {
		p, err = s.portal(m.Name)
	} else if p.prepared, err = s.statement(m.Name); err == nil {
		s.send(&pgproto3.ParameterDescription{ParameterOIDs: p.oids})
	}
	switch {
	case err != nil:
	case len(p.result) == 0:
		s.send(&pgproto3.NoData{})
	default:
		s.send(rowDescription(p.result, p.formats))
	}
	return err
}

func rowDescription(schema column.Schema, formats []int16) *pgproto3.RowDescription {
	fields := make([]pgproto3.FieldDescription, len(schema))
	for i, field := range schema {
		f := &fields[i]
		f.Name, f.TypeModifier = []byte(withoutNUL(field.Name)), postgres.Modifier(field.Type)
		f.DataTypeOID, f.DataTypeSize = postgres.OID(field.Type)
		if isBinary(formats, i) {
			f.Format = pgproto3.BinaryFormat
		}
	}
	return &pgproto3.RowDescription{Fields: fields}
}
