package db

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/cairn/cairn/importexport"
	"github.com/cairn/cairn/query/engine"
	"github.com/cairn/cairn/txn"
)

// exportDatabase writes what one snapshot sees. Outside a transaction that has no TEMP objects to hide the stored ones.
func (j *job) exportDatabase(s *engine.ExportDatabase) (err error) {
	tx := j.within
	if tx == nil {
		if tx, err = j.conn.db.store.Begin(txn.TxOptions{ReadOnly: true}); err != nil {
			return err
		}
		defer tx.Rollback()
	}
	j.prepareToBind(tx)
	dictionaries, err := tx.Dictionaries()
	if err != nil {
		return err
	}
	var shared []string
	for _, d := range dictionaries {
		if d.Shared {
			shared = append(shared, d.Name)
		}
	}
	dump, err := j.Dump(s, shared)
	if err != nil {
		return err
	}
	s.Options["format"] = text(s.Format)
	return j.files.WriteDump(s.Directory, dump.Schema, dump.Load, func(directory string) error {
		for _, file := range dump.Files {
			rows, err := engine.Parse(j.ctx, file.Query, false)
			if err == nil {
				j.statement = &statement{Statement: engine.CopyTo(rows[0], filepath.Join(directory, file.Name), s.Options)}
				err = j.run(tx, j.keep)
			}
			if err != nil {
				return err
			}
		}
		j.rows.changed = 0
		return nil
	})
}

// importDatabase runs the scripts of a dump as one statement, which takes effect whole or not at all.
func (j *job) importDatabase(s *engine.ImportDatabase) (err error) {
	var statements []*engine.Statement
	for _, name := range []string{importexport.SchemaScript, importexport.LoadScript} {
		script, err := j.files.ReadScript(s.Directory, name)
		if err != nil {
			return err
		}
		parsed, err := engine.ParseDump(j.ctx, script, s.Directory)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		statements = append(statements, parsed...)
	}
	if tx := j.tx; tx != nil {
		level := len(tx.savepoints)
		defer func() {
			if err != nil {
				err = errors.Join(err, tx.rollbackTo(level))
			}
			tx.release(level)
		}()
		if err := tx.push(savepoint{}); err != nil {
			return err
		}
	}
	j.mode, j.Settings.SearchPath = discardRows, ""
	j.Start(j.ctx)
	defer func() { j.rows.schema, j.rows.changed = nil, 0 }()
	return j.writing(func(tx *txn.Tx) error {
		for _, st := range statements {
			j.statement = &statement{Statement: st}
			if err := j.writeIn(tx); err != nil {
				return fmt.Errorf("in the dump %s: %w", s.Directory, err)
			}
		}
		return nil
	})
}
