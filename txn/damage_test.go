package txn

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/internal/catalog"
)

const sweptPath = "data/db"

// An image is the contents of a database's files, by name.
type image map[string]string

func imageOf(t *testing.T, disk vfs.FS, dir string) image {
	names, err := disk.List(dir)
	must(t, err)
	files := image{}
	for _, name := range names {
		if name == ScratchDir {
			continue
		}
		file, err := disk.Open(disk.PathJoin(dir, name))
		must(t, err)
		data, err := io.ReadAll(file)
		must(t, errors.Join(err, file.Close()))
		files[name] = string(data)
	}
	return files
}

func (files image) onDisk(t *testing.T) vfs.FS {
	disk := vfs.NewMem()
	must(t, disk.MkdirAll(sweptPath, 0o700))
	for name, data := range files {
		file, err := disk.Create(disk.PathJoin(sweptPath, name), vfs.WriteCategoryUnspecified)
		must(t, err)
		_, err = file.Write([]byte(data))
		must(t, errors.Join(err, file.Close()))
	}
	return disk
}

func (files image) without(name string) image {
	files = maps.Clone(files)
	delete(files, name)
	return files
}

func (files image) with(name, data string) image {
	files = maps.Clone(files)
	files[name] = data
	return files
}

func (files image) flipped(name string, bit int) image {
	data := []byte(files[name])
	data[bit/8] ^= 1 << (bit % 8)
	return files.with(name, string(data))
}

// newest returns the last name with a prefix and a suffix.
func (files image) newest(prefix, suffix string) (newest string) {
	for name := range files {
		if strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix) {
			newest = max(newest, name)
		}
	}
	return newest
}

// A specimen is a database to damage, and its contents after each commit.
type specimen struct {
	files  image
	states []string
	closed bool
}

// specimens returns what a workload leaves if its process is killed, if it closes, and in a backup.
func (w workload) specimens(t *testing.T) (killed, closed, backup specimen) {
	disk, states := vfs.NewCrashableMem(), []string{""}
	must(t, append(w, func(db *DB) error {
		// A kill keeps what was written but not synced.
		killed.files = imageOf(t, disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(1, 1))}), sweptPath)
		return db.Backup(ctx, "backup")
	}).play(disk, func(db *DB) {
		state, err := dump(db)
		must(t, err)
		states = append(states, state)
	}))
	killed.states = states
	return killed, specimen{imageOf(t, disk, sweptPath), states, true}, specimen{imageOf(t, disk, "backup"), states, false}
}

// trickle commits rows one by one, with notes of some length.
func trickle(rows, noteBytes int) workload {
	w := workload{commitOf(create(pairs("t", true)))}
	for id := range rows {
		w = append(w, commitOf(insert("t", row{num(id), num(id), text(strings.Repeat(fmt.Sprintf("%9d.", id), noteBytes/10))})))
	}
	return w
}

// manyTables has more records than fit in one block of an sstable.
func manyTables() workload {
	w := workload{commitOf(apply(catalog.CreateDictionary{Name: "notes"}))}
	for i := range 12 {
		def := pairs(fmt.Sprint("t", i), true)
		def.Columns[2].Dictionary = "notes"
		shuffled := series(0, 40)
		slices.Reverse(shuffled)
		w = append(w, commitOf(create(def), insert(def.Name, shuffled...)),
			commitOf(remove(def.Name, 5, 6), insert(def.Name, row{num(5), num(i), text(strings.Repeat("long ", 2000))})))
	}
	return append(w, nil, commitOf(remove("t3", 7, 8)), nil, commitOf(remove("t4", 5, 5)))
}

// judge holds a damaged copy to the rule for opening, and reports whether it was refused.
func (s specimen) judge(t *testing.T, files image, victim string) (refused bool, _ error) {
	disk, want := files.onDisk(t), s.states[len(s.states)-1]
	db, err := Open(sweptPath, Options{fs: disk, groupRows: 64})
	opened := err == nil
	var got string
	if opened {
		if got, err = dump(db); err == nil {
			err = exec(db, create(pairs("later", false)))
		}
		_ = db.Close() // a merge may meet the damage
	}
	// Only without SYNCED can a newest log that has lost its end not be told from one that a crash tore.
	_, vouched := files["SYNCED"]
	torn := opened && !vouched && victim == s.files.newest("", ".log") && db.TornLog() != nil
	if err != nil {
		// The commits before a torn end may use segments that later ones have purged.
		if _, ok := errors.AsType[*DamageError](err); !ok && !strings.Contains(err.Error(), "has format") || !torn && !namesFile(err, victim) {
			return true, fmt.Errorf("the error is %w", err)
		}
		if (!opened || s.closed && got == "") && !maps.Equal(imageOf(t, disk, sweptPath), files) {
			return true, fmt.Errorf("the directory has changed, after %w", err)
		}
		return true, s.judgeSalvage(t, files, victim)
	}
	if got != want && (!torn || !slices.Contains(s.states, got)) {
		return false, fmt.Errorf("commits are lost, with the report %v:\n%.300s", db.TornLog(), got)
	}
	// What was there must outlast the first write.
	if db, err = Open(sweptPath, Options{fs: disk, groupRows: 64}); err != nil {
		return false, err
	}
	defer func() { _ = db.Close() }() // Pebble may meet damage in a block that holds nothing live
	if err := exec(db, apply(catalog.Drop{Object: catalog.ObjectTable, Name: "later"})); err != nil {
		return false, err
	}
	if again, err := dump(db); err != nil || again != got {
		return false, errors.Join(err, errors.New("a write has changed the contents"))
	}
	return false, nil
}

// namesFile allows for a file whose name is not known once it is gone, and for a MANIFEST whose lost edits
// show only in the files that they replaced.
func namesFile(err error, name string) bool {
	for prefix, part := range map[string]string{"marker.": "marker.", "MANIFEST": "MANIFEST", "CAIRN": "format", "0": "log"} {
		if strings.HasPrefix(name, prefix) && strings.Contains(err.Error(), part) && !strings.HasSuffix(name, ".sst") {
			return true
		}
	}
	return strings.Contains(err.Error(), name)
}

func (s specimen) judgeSalvage(t *testing.T, files image, victim string) error {
	disk := files.onDisk(t)
	report, err := Salvage(ctx, sweptPath, "saved", Options{fs: disk, groupRows: 64})
	if err != nil && strings.Contains(err.Error(), "salvage a copy that lacks it") {
		return s.judgeSalvage(t, files.without("CAIRN"), victim)
	}
	if err != nil {
		return err
	}
	if !maps.Equal(imageOf(t, disk, sweptPath), files) {
		return errors.New("Salvage has changed its source")
	}
	return withDB("saved", Options{fs: disk, MustExist: true}, func(db *DB) error {
		got, err := dump(db)
		if err := errors.Join(err, db.Check(ctx)); err != nil {
			return fmt.Errorf("the salvaged copy: %w", err)
		}
		final := s.states[len(s.states)-1]
		holdsData := strings.HasSuffix(victim, ".sst") || strings.HasSuffix(victim, ".log")
		if got != final && (len(report.Lost) == 0 || !holdsData) {
			return fmt.Errorf("the salvaged copy is incomplete, with the report %q:\n%.300s", report.Lost, got)
		}
		allowed := s.states[len(s.states)-1:]
		if strings.Contains(strings.Join(report.Lost, ""), "are back") || strings.Contains(strings.Join(report.Lost, ""), "not closed") {
			allowed = s.states
		}
		var lostKeys []string
		if strings.Contains(strings.Join(report.Lost, ""), "the foreign key up of table c") {
			lostKeys = []string{fmt.Sprint(childOf("c", "t", catalog.Cascade).ForeignKeys), "[]"}
		}
		if !slices.ContainsFunc(allowed, func(state string) bool { return partOfDump(got, strings.NewReplacer(lostKeys...).Replace(state)) }) {
			return fmt.Errorf("the salvaged copy has rows that never stood together, with the report %q:\n%.300s", report.Lost, got)
		}
		return nil
	})
}

// partOfDump reports whether the lines of one dump come in another, in order and under the same tables.
func partOfDump(part, whole string) bool {
	rest := strings.SplitAfter(whole, "\n")
	for line := range strings.Lines(part) {
		at := slices.Index(rest, line)
		definition := func(line string) bool { return strings.HasPrefix(line, "{") }
		if at < 0 || !definition(line) && slices.ContainsFunc(rest[:at], definition) {
			return false
		}
		rest = rest[at+1:]
	}
	return true
}

// sweep removes, truncates and flips bits in every file.
func (s specimen) sweep(t *testing.T, tries int) (points, refusals int) {
	random := rand.New(rand.NewPCG(1, 2))
	try := func(name, what string, files image) {
		refused, err := s.judge(t, files, name)
		if err != nil {
			t.Errorf("%s %s: %v", name, what, err)
		}
		if points++; refused {
			refusals++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		try(name, "removed", s.files.without(name))
		size := len(strings.TrimRight(s.files[name], "\x00")) // past that a log has only padding
		if size == 0 {
			continue
		}
		try(name, "emptied", s.files.with(name, ""))
		for i := range tries {
			at := random.IntN(size)
			if i%3 == 1 { // the end matters most
				at = size - 1 - random.IntN(min(size, 150))
			}
			try(name, fmt.Sprint("cut at ", at), s.files.with(name, s.files[name][:at]))
			try(name, fmt.Sprint("flipped at ", at), s.files.flipped(name, 8*at+random.IntN(8)))
		}
	}
	return points, refusals
}

func TestDamageToEveryFile(t *testing.T) {
	if testing.Short() {
		t.Skip("opens hundreds of copies, one at a time")
	}
	tries, points, refusals := 1, 0, 0
	if *thorough {
		tries = 5
	}
	workloads := map[string]workload{
		"new": nil, "trickled": trickle(3, 10), "several logs": trickle(3, 300_000), "mixed": mixedWorkload(2)[:105], "many tables": manyTables(),
		"reopened": append(trickle(2, 10), nil, commitOf(insert("t", series(10, 50)...)), commitOf(remove("t", 1, 1))),
	}
	for _, name := range slices.Sorted(maps.Keys(workloads)) {
		killed, closed, backup := workloads[name].specimens(t)
		specimens := map[string]specimen{"killed": killed, "closed": closed, "backup": backup}
		for _, state := range []string{"killed", "closed"} {
			s := specimens[state]
			s.files = s.files.without("SYNCED")
			specimens[state+" by v0.1.0"] = s
		}
		for _, state := range slices.Sorted(maps.Keys(specimens)) {
			t.Run(name+"/"+state, func(t *testing.T) {
				tried, refused := specimens[state].sweep(t, tries)
				points, refusals = points+tried, refusals+refused
			})
		}
	}
	if t.Logf("%d points, of which %d were refused and salvaged", points, refusals); *thorough && points < 2000 {
		t.Errorf("only %d points were tried", points)
	}
}
