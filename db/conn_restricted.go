package db

import "path/filepath"

// Rights say what the SQL of a connection may do. The zero value lets it read tables, and nothing else.
type Rights struct {
	// Write lets it change tables, TEMP ones too, advance sequences, take locks, and write files.
	Write bool
	// Files is the directory beneath which it may reach files, whatever the database's own Options say.
	Files string
}

// RestrictedConn is Conn for SQL that the program has not written. No SQL text can extend its rights.
func (d *DB) RestrictedConn(rights Rights) (_ *Conn, err error) {
	options := d.options
	options.Files, options.AnyFile, options.FS = "", false, nil
	if rights.Files != "" {
		if options.Files, err = filepath.Abs(rights.Files); err != nil {
			return nil, err
		}
	}
	c := d.connWith(&options)
	c.onlyReads = !rights.Write
	return c, nil
}

// Dir returns the absolute path of the directory if the database may write there, and otherwise "".
func (d *DB) Dir() string { return d.dir }
