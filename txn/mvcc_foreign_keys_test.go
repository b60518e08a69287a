package txn

import (
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/internal/catalog"
)

// childOf returns a table of pairs whose v refers to the id of a parent.
func childOf(name, parent string, action catalog.Action) *catalog.TableDef {
	def := pairs(name, true)
	def.ForeignKeys = []catalog.ForeignKey{{Name: "up", Columns: []int{1}, Parent: parent, Referenced: []string{"id"}, OnDelete: action}}
	return def
}

func cascade(tx *Tx) error {
	_, err := tx.Cascade(ctx)
	return err
}

// A family models a chain of tables, each the parent of the next, as maps from an id to its row.
type family [3]map[int]member

// A member's version tells it from a row that took its place.
type member struct{ parent, version int }

var familyNames = [...]string{"top", "middle", "bottom"}

func (f family) clone() (c family) {
	for i := range f {
		c[i] = maps.Clone(f[i])
	}
	return c
}

func (f family) isOrphan(table int, m member) bool {
	_, found := f[table-1][m.parent]
	return !found
}

func (f family) hasOrphan() bool {
	for table := 1; table < len(f); table++ {
		for _, m := range f[table] {
			if f.isOrphan(table, m) {
				return true
			}
		}
	}
	return false
}

// merged returns head with the changes from base to f, unless they conflict.
func (f family) merged(base, head family) (_ family, ok bool) {
	head = head.clone()
	for table := range f {
		for id, old := range base[table] {
			if f[table][id] != old {
				if head[table][id] != old {
					return head, false
				}
				delete(head[table], id)
			}
		}
		for id, own := range f[table] {
			if base[table][id] != own {
				if _, taken := head[table][id]; taken {
					return head, false
				}
				head[table][id] = own
			}
		}
	}
	return head, !head.hasOrphan()
}

type familyTx struct {
	*Tx
	base, own family
}

// A familyRun is a modelRun for foreign keys. That of middle has ON DELETE CASCADE, and that of bottom no action.
type familyRun struct {
	*testing.T
	*rand.Rand
	committed                  family
	versions, refused, orphans int
}

const familyIDs = 60

func (r *familyRun) write(tx *familyTx) {
	table, first, next := r.IntN(len(tx.own)), r.IntN(familyIDs), tx.own.clone()
	last := first + []int{0, 0, 2, 12}[r.IntN(4)]
	maps.DeleteFunc(next[table], func(id int, _ member) bool { return first <= id && id <= last })
	steps := []step{remove(familyNames[table], first, last), cascade}
	if r.IntN(5) < 3 {
		var rows []row
		parents := slices.Sorted(maps.Keys(next[max(table-1, 0)]))
		for id := first; id <= last; id++ {
			r.versions++
			m := member{r.IntN(familyIDs), r.versions}
			if len(parents) > 0 && r.IntN(30) > 0 {
				m.parent = parents[r.IntN(1+len(parents)/2)%len(parents)]
			}
			next[table][id], rows = m, append(rows, pair(id, m.parent))
		}
		steps[1] = insert(familyNames[table], rows...)
	} else {
		maps.DeleteFunc(next[1], func(_ int, m member) bool { return next.isOrphan(1, m) })
	}
	err := run(tx.Tx, steps...)
	if _, broken := errors.AsType[*ConstraintError](err); broken != next.hasOrphan() || err != nil && !broken {
		r.Fatalf("the statement returns %v, and leaves an orphan: %v", err, next.hasOrphan())
	}
	if err != nil {
		r.refused++
		return
	}
	tx.own = next
}

func (r *familyRun) commit(tx *familyTx) {
	for table, name := range familyNames {
		rows, err := scanRows(tx.Tx, name)
		must(r, err)
		if len(rows) != len(tx.own[table]) || slices.ContainsFunc(rows, func(got row) bool { return tx.own[table][int(got[0].Int())].parent != int(got[1].Int()) }) {
			r.Fatalf("%s has\n%s\nwant %v", name, format(rows), tx.own[table])
		}
	}
	next, wantOK := tx.own.merged(tx.base, r.committed)
	err := tx.Commit(ctx)
	conflict, lost := errors.AsType[*ConflictError](err)
	switch {
	case lost == wantOK || err != nil && !lost:
		r.Fatalf("Commit returns %v, and should succeed: %v", err, wantOK)
	case wantOK:
		r.committed = next
	case strings.Contains(conflict.Reason, "foreign key"):
		r.orphans++
	}
}

func TestForeignKeysAgainstModel(t *testing.T) {
	seeds := 3
	if *thorough {
		seeds = 100
	}
	for seed := range seeds {
		r := &familyRun{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 2)), committed: family{{}, {}, {}}}
		db := open(t, "db", Options{fs: vfs.NewMem(), groupRows: 64})
		must(t, exec(db, create(pairs("top", true)), create(childOf("middle", "top", catalog.Cascade)), create(childOf("bottom", "middle", catalog.NoAction))))
		var txs [3]*familyTx
		for range 1500 {
			switch i, n := r.IntN(len(txs)), r.IntN(100); {
			case txs[i] == nil:
				txs[i] = &familyTx{begin(t, db, TxOptions{}), r.committed, r.committed}
			case n < 60:
				r.write(txs[i])
			case n < 97:
				r.commit(txs[i])
				txs[i] = nil
			default:
				must(t, db.Checkpoint(ctx))
			}
		}
		must(t, db.Check(ctx))
		if r.refused == 0 || r.orphans == 0 {
			t.Errorf("seed %d had %d statements refused and %d conflicts over a foreign key", seed, r.refused, r.orphans)
		}
	}
}

func sequenceNamed(name string) catalog.Change {
	def := &catalog.SequenceDef{Start: 1, Increment: 1, Min: 1, Max: math.MaxInt64}
	return catalog.Define{Def: &catalog.Definition{Kind: catalog.ObjectSequence, Name: name, Sequence: def}}
}

func TestConcurrentDependenciesConflict(t *testing.T) {
	user := pairs("user", false)
	user.Columns[0].Uses = []catalog.Reference{{Kind: catalog.ObjectSequence, Name: "s"}}
	drop := func(kind catalog.Object, name string) step { return apply(catalog.Drop{Object: kind, Name: name}) }
	loose := childOf("loose", "top", catalog.NoAction)
	for name, steps := range map[string][2][]step{
		"schema":       {{drop(catalog.ObjectSchema, "app")}, {create(pairs("app.t", false))}},
		"sequence":     {{drop(catalog.ObjectSequence, "s")}, {create(user)}},
		"parent":       {{drop(catalog.ObjectTable, "top")}, {create(childOf("new", "top", catalog.NoAction))}},
		"rename":       {{apply(catalog.RenameTable{Table: "top", To: "peak"})}, {create(childOf("new", "top", catalog.NoAction))}},
		"new child":    {{remove("top", 1, 1)}, {create(childOf("new", "top", catalog.NoAction)), insert("new", pair(1, 1))}},
		"new key":      {{remove("top", 1, 1)}, {apply(catalog.AmendTable{Def: loose})}},
		"unknown key":  {{insert("loose", pair(2, 9))}, {apply(catalog.AmendTable{Def: loose})}},
		"empty parent": {{apply(catalog.Truncate{Table: "other"})}, {insert("child", pair(1, 1))}},
	} {
		for first := range 2 {
			db := open(t, "db", Options{fs: vfs.NewMem()})
			must(t, exec(db, apply(catalog.Define{Def: &catalog.Definition{Kind: catalog.ObjectSchema, Name: "app"}}), apply(sequenceNamed("s")),
				create(pairs("top", true)), insert("top", pair(1, 0)), create(pairs("loose", true)), insert("loose", pair(1, 1)),
				create(pairs("other", true)), insert("other", pair(1, 0)), create(childOf("child", "other", catalog.Cascade))))
			loser := begin(t, db, TxOptions{})
			must(t, run(loser, steps[1-first]...))
			must(t, exec(db, steps[first]...))
			if _, lost := errors.AsType[*ConflictError](loser.Commit(ctx)); !lost {
				t.Errorf("%s: with side %d first, the other commits too", name, first)
			}
			must(t, db.Check(ctx))
		}
	}
}

func TestSequenceRepeatsNoNumberAfterCrash(t *testing.T) {
	next := func(db *DB, count int) []int64 {
		tx := begin(t, db, TxOptions{})
		defer tx.Rollback()
		s, _ := tx.Sequence("s")
		numbers := make([]int64, count)
		must(t, s.Next(numbers))
		return numbers
	}
	disk := vfs.NewCrashableMem()
	db := open(t, "db", Options{fs: disk})
	must(t, exec(db, apply(sequenceNamed("s"))))
	for _, count := range []int{1, 1, 31, 1, 2048, 5, 4091, 1} {
		last := next(db, count)[count-1]
		crashed := open(t, "db", Options{fs: disk.CrashClone(vfs.CrashCloneCfg{})})
		if again := next(crashed, 1)[0]; again <= last {
			t.Errorf("%d follows %d", again, last)
		}
	}
}
