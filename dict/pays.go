package dict

import "github.com/cairn/cairn/column"

const (
	// A dictionary this small is used even if no string repeats: the names in a small
	// table repeat as soon as it is joined, and then group and sort as codes.
	smallEntries = 4096
	smallBytes   = 128 << 10

	// A row group of mostly new strings is still encoded if the whole column is estimated to have at most
	// this many distinct values per row of the group. The dictionary is then complete after a few more groups.
	distinctPerRow = 4
)

// Pays reports whether the strings of one row group, given as vectors in any form, should be
// encoded with d. Ask again for each row group, whatever the last answer was: each call
// remembers its sample, which shows values that recur only from one row group to the next.
func (d *Dict) Pays(parts ...*column.Vector) (bool, error) {
	r, err := d.load()
	if err != nil {
		return false, err
	}
	t := r.indexed()
	c := takeSample(parts, t)
	if c.sampled == 0 {
		return len(t.spans) > 0, nil
	}
	// The sample alone overstates what is new, so if it says yes the rows need not be counted.
	if d.worthAdding(t, c, false) {
		return true, nil
	}
	if earlier := d.lastSample.Load(); earlier != nil {
		c.watch(*earlier)
	}
	c.countAll(parts)
	rare := c.singletons()
	d.lastSample.Store(&rare)
	return d.worthAdding(t, c, true), nil
}

// worthAdding reports whether the rows should be dictionary-encoded: the dictionary must stay under its cap, and either
// stay small or find most rows repeated, now or in later row groups. Judging the later ones needs counted, which says that
// countAll has run.
func (d *Dict) worthAdding(t *table, c *sample, counted bool) bool {
	newEntries, newBytes := c.additions()
	entries, bytes := float64(len(t.spans))+newEntries, float64(t.bytes())+newBytes
	switch limit := float64(d.options.MaxBytes); {
	case newEntries == 0:
		return true
	case bytes > limit:
		return false
	case newEntries <= c.rows/2, entries <= smallEntries && bytes <= smallBytes:
		return true
	case !counted:
		return false
	default:
		expected := max(entries, c.population())
		return expected <= distinctPerRow*c.rows && expected*bytes/entries <= limit
	}
}

// Knows is Pays for a dictionary that should not grow: it reports whether d has all strings of a sample.
func (d *Dict) Knows(parts ...*column.Vector) (bool, error) {
	r, err := d.load()
	if err != nil {
		return false, err
	}
	entries, _ := takeSample(parts, r.indexed()).additions()
	return entries == 0, nil
}
