package txn

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
)

// tailEncoding is the Encoding of rows that are in memory, and not encoded yet.
const tailEncoding = "tail"

// SegmentInfo describes one column of one row group or tail, or one field of a row group's struct column.
type SegmentInfo struct {
	Column string
	// Field is the path within the column, or empty.
	Field    string
	RowGroup int
	Encoding string
	Zstd     bool
	// Rows includes the deleted ones.
	Rows, Deleted, Nulls int
	Bytes                int64
	// Min and Max are bounds, or NULL.
	Min, Max column.Value
}

// Segments lists the segments of a table, by row group and then by column.
func (tx *Tx) Segments(name string) ([]SegmentInfo, error) {
	tx.mu.Lock()
	_, t, err := tx.findTable(name)
	tx.mu.Unlock()
	if err != nil {
		return nil, err
	}
	var infos []SegmentInfo
	for number, p := range t.parts() {
		v := tx.reader(t).view(p)
		for index := range t.schema.withMembers {
			i, member := t.schema.split(index)
			if member != nil && !p.sealed() {
				continue
			}
			info := v.describe(index)
			if member != nil {
				info.Field = member.Path()
			}
			info.Column, info.RowGroup, info.Rows, info.Deleted = t.schema.fields[i].Name, number, p.rows, v.deleted.Count()
			infos = append(infos, info)
		}
	}
	return infos, nil
}

func (v *partView) describe(index int) SegmentInfo {
	slot := v.slot(index)
	if v.part.sealed() || slot < 0 {
		meta := v.Meta(index)
		return SegmentInfo{Encoding: meta.Encoding, Zstd: meta.Zstd, Nulls: meta.Nulls, Bytes: int64(meta.Size), Min: meta.Min, Max: meta.Max}
	}
	info := SegmentInfo{Encoding: tailEncoding}
	for _, b := range v.part.batches {
		values := b.Columns[slot]
		info.Bytes += int64(values.Footprint())
		if values.Form == column.Constant {
			info.Nulls += values.Nulls.Count() * b.Len
		} else {
			info.Nulls += values.Nulls.Count()
		}
	}
	return info
}

// DictionaryInfo describes a dictionary.
type DictionaryInfo struct {
	// Name is table.column for one that is not Shared.
	Name    string
	Shared  bool
	Entries int
	Bytes   int64
	// Users has a table.column for each column that uses it.
	Users []string
}

// Dictionaries lists the shared dictionaries, and then the private ones that have entries.
func (tx *Tx) Dictionaries() ([]DictionaryInfo, error) {
	tx.mu.Lock()
	s := tx.main.state
	tx.mu.Unlock()
	var infos []DictionaryInfo
	for _, use := range s.dictionaries() {
		d := use.dictionary
		info := DictionaryInfo{Name: use.name(), Shared: !d.private()}
		for _, g := range use.generationsToRead() {
			bytes, err := g.Bytes()
			if err != nil && !g.erased.Load() {
				return nil, fmt.Errorf("dictionary %s: %w", info.Name, err)
			}
			info.Entries, info.Bytes = info.Entries+g.Len(), info.Bytes+bytes
		}
		if d.private() && info.Entries == 0 {
			continue
		}
		for _, user := range use.users {
			info.Users = append(info.Users, user.String())
		}
		infos = append(infos, info)
	}
	return infos, nil
}

type dictionaryUse struct {
	dictionary *dictionary
	users      []columnOf
}

type columnOf struct {
	table *table
	index int
}

func (c columnOf) String() string { return c.table.name() + "." + c.table.schema.fields[c.index].Name }

func (u *dictionaryUse) name() string {
	if u.dictionary.private() {
		return u.users[0].String()
	}
	return u.dictionary.name
}

// dictionaries lists all dictionaries with their users, the shared ones first.
func (s *state) dictionaries() (uses []*dictionaryUse) {
	for _, o := range s.names.all() {
		if o.dictionary != nil {
			uses = append(uses, &dictionaryUse{dictionary: o.dictionary})
		}
	}
	shared := uses
	for _, t := range s.tables.all() {
		for index, c := range t.schema.columns {
			if c.dictionary.private() {
				uses = append(uses, &dictionaryUse{c.dictionary, []columnOf{{t, index}}})
			} else if i := slices.IndexFunc(shared, func(u *dictionaryUse) bool { return u.dictionary == c.dictionary }); i >= 0 {
				shared[i].users = append(shared[i].users, columnOf{t, index})
			}
		}
	}
	return uses
}
