package txn

import (
	"context"
	"math"
	"time"

	"github.com/cairn/cairn/internal/resource"
)

// Loads and merges encode quickly, since someone waits for them and their rows may soon change. A row group that has
// lasted is settled: encoded again for size, which takes many times as long. VACUUM settles all of them, and the merger
// does so when the machine has time to spare.

const (
	// settlePeriod is the age from which a row group counts as lasting.
	settlePeriod = time.Minute
	// settleRoundBytes, unencoded, take about a second. All other upkeep waits that long.
	settleRoundBytes = 32 << 20
	// After a round the merger rests for settleRest times as long as it took, and at least for a sixtieth of the period.
	settleRest = 3
	// settleAtCloseBytes, unencoded, take some tens of milliseconds, about what the syncs of closing do.
	settleAtCloseBytes = 1 << 20
	// A row group waits until settleRoom times its unencoded size is spare, so that settling fails no statement.
	settleRoom = 4
)

// settled reports whether encoding a row group again for size would gain nothing.
func (p *part) settled(s *schema) bool {
	for index := range s.withMembers {
		if slot := p.slot(s, index); slot >= 0 && !p.metas[slot].IsConstant() && !p.metas[slot].Settled {
			return false
		}
	}
	return !p.keepsLostReference(s)
}

// A settler is the merger's schedule for settling. Only its goroutine uses it.
type settler struct {
	due <-chan time.Time // nil until something is written, so that reading a database changes no file
	// Ids grow with time. The row groups up to lasting were there a period ago, and those up to marked at markedAt.
	lasting, marked uint64
	markedAt        time.Time
}

// schedule starts the clock after a write, unless it runs.
func (s *settler) schedule(db *DB) {
	if s.due == nil && db.mayMerge(mergeToSettle) {
		s.mark(db)
		s.due = time.After(db.limits.settlePeriod)
	}
}

func (s *settler) mark(db *DB) {
	s.markedAt = time.Now()
	for _, t := range db.main.visible.Load().tables.all() {
		for _, p := range t.groups.list {
			s.marked = max(s.marked, p.revision())
		}
	}
}

// settleSome makes one round unless statements keep the cores busy, and sets the time of the next. It stops the clock
// when all row groups are settled.
func (m *merger) settleSome(ctx context.Context) error {
	db, s, began := m.db, &m.settler, time.Now()
	period := db.limits.settlePeriod
	if began.Sub(s.markedAt) >= period {
		s.lasting = s.marked
		s.mark(db)
	}
	if s.due = time.After(period / 60); resource.Busy() {
		return nil
	}
	tables, waiting, err := db.settleRound(ctx, s.lasting)
	switch {
	case len(tables) > 0 && err == nil:
		m.consider(tables) // for their indexes, and to return the old space
		s.due = time.After(max(settleRest*time.Since(began), period/60))
	case waiting || err != nil:
		s.due = time.After(period)
	default:
		s.due = nil
	}
	return err
}

// settleRound settles what planSettling picks, and returns the tables of those row groups.
func (db *DB) settleRound(ctx context.Context, lasting uint64) (tables []uint64, waiting bool, err error) {
	defer resource.Recover(&err)
	tables, err = db.mergeRound(ctx, &db.main, mergeToSettle, func() (merges []*merge, tables []uint64) {
		merges, waiting = db.planSettling(lasting)
		for _, m := range merges {
			tables = append(tables, m.table.id)
		}
		return merges, tables
	})
	return tables, waiting, err
}

// settleAtClose settles the row groups if that is little work, since a program that only imports and closes never lasts a period.
func (db *DB) settleAtClose() error {
	db.merger.mu.Lock()
	written := db.merger.written
	db.merger.mu.Unlock()
	merges, _ := db.planSettling(math.MaxUint64)
	bytes := 0
	for _, m := range merges {
		bytes += m.old[0].bytes
	}
	if !written || bytes == 0 || bytes > settleAtCloseBytes || len(merges) == roundGroups || !db.mayMerge(mergeToSettle) || db.store.Err() != nil {
		return nil
	}
	ctx := context.Background()
	if _, err := db.mergeRound(ctx, &db.main, mergeToSettle, func() ([]*merge, []uint64) { return merges, nil }); err != nil {
		return err
	}
	return db.maintain(ctx, mergeAtClose) // for their indexes, and to return the old space
}

// planSettling picks the first row groups up to an id that are not settled, and reports whether it has met any that must wait.
func (db *DB) planSettling(lasting uint64) (merges []*merge, waiting bool) {
	db.main.mu.Lock()
	head := db.main.head
	db.main.mu.Unlock()
	bytes, spare := 0, db.memory.Spare()
	for _, t := range head.tables.all() {
		for _, p := range t.groups.list {
			switch {
			case p.unreadable.Load() || p.settled(t.schema):
			case p.revision() > lasting || settleRoom*int64(p.bytes) > spare:
				waiting = true
			default:
				merges = append(merges, &merge{table: t, old: []*part{p}})
				if bytes += p.bytes; bytes >= settleRoundBytes || len(merges) == roundGroups {
					return merges, waiting
				}
			}
		}
	}
	return merges, waiting
}
