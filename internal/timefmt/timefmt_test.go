package timefmt_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/timefmt"
	"github.com/cairn/cairn/internal/zoneinfo"
)

func compile(t testing.TB, text string) *timefmt.Format {
	t.Helper()
	f, err := timefmt.Compile(text)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func write(f *timefmt.Format, t column.Type, held int64, zone *time.Location) []byte {
	return f.Formatter(t, zone)(nil, column.VectorOf(t, column.NewInt(t, held)), 0)
}

func TestWritesAsPackageTimeDoes(t *testing.T) {
	f, r := compile(t, "%a %A %b %B %-d %d %m %y %Y %j %H %I %-I %p %M %S.%g %S.%f %S.%n"), rand.New(rand.NewPCG(3, 4))
	const layout = "Mon Monday Jan January 2 02 01 06 2006 002 15 03 3 PM 04 05.000 05.000000 05.000000000"
	for range 5000 {
		at := time.Unix(0, int64(r.Uint64())).UTC()
		if got := write(f, column.TimestampNS, at.UnixNano(), nil); string(got) != at.Format(layout) {
			t.Fatalf("%s is written as %s", at, got)
		}
		days := at.Truncate(24*time.Hour).Unix() / 86400
		if year, week := at.ISOWeek(); timefmt.ISOYear(days) != int64(year) || timefmt.ISOWeek(days) != int64(week) {
			t.Fatalf("%s is in week %d of %d", at, timefmt.ISOWeek(days), timefmt.ISOYear(days))
		}
	}
}

func TestReadsWhatItWrites(t *testing.T) {
	zone, err := zoneinfo.Load("America/St_Johns")
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(5, 6))
	for text, typ := range map[string]column.Type{
		"%Y%j": column.Date, "%A, %-d %B %Y (%u, %w, %-j)": column.Date, "%c.%f": column.Timestamp,
		"%d%b%Y %-I:%-M:%-S.%n%p": column.TimestampNS, "%FT%T.%f%z": column.TimestampTZ, "%c.%f %z [%Z] 100%%": column.TimestampTZ,
	} {
		f := compile(t, text)
		for i := range 2000 {
			at := time.Unix(0, int64(r.Uint64()))
			held := map[column.Kind]int64{column.KindDate: at.Unix() / 86400, column.KindTimestampNS: at.UnixNano()}[typ.Kind]
			if i < 2 {
				held = int64(2*i-1) * typ.Infinity()
			} else if held == 0 && typ.Kind != column.KindDate {
				held = at.UnixMicro()
			}
			f.ForFiles = i%2 == 0
			written := write(f, typ, held, zone)
			var m column.Moment
			err := f.Parse(&m, written)
			if got, fits := m.As(typ.Kind, nil); err != nil || !fits || got != held {
				t.Fatalf("%s in the format %s gives %d, not %d: %v", written, text, got, held, err)
			}
		}
	}
}

func TestFilesNeedWholeYears(t *testing.T) {
	f := compile(t, "%d %b %Y")
	for _, c := range []struct {
		text           string
		inSQL, inFiles bool
	}{{"1 Feb 2025", true, true}, {"1 Feb 25", true, false}, {"1 February 2025", false, true}, {"1 Febr 2025", false, false}, {"29 Feb 2025", false, false}} {
		for forFiles, want := range map[bool]bool{false: c.inSQL, true: c.inFiles} {
			f.ForFiles = forFiles
			if err := f.Parse(new(column.Moment), []byte(c.text)); (err == nil) != want {
				t.Errorf("%q, for files %v: %v", c.text, forFiles, err)
			}
		}
	}
}

// FuzzParse checks that whatever is read is a real moment, and is read again once written.
func FuzzParse(f *testing.F) {
	f.Add("%Y-%m-%d %H:%M:%S.%n", "2024-02-29 23:59:59.123456789", false)
	f.Add("%a %-d %B %y %I%p", "Sun 3 march 24 12am", true)
	f.Add("%j/%Y %z (%Z)", "366/2024 -03:30 (America/St_Johns)", false)
	f.Add("%G-W%V-%u", "2020-W53-7", false)
	f.Add("%c %Z%%", "1999-1-1 0:0:0 utc%", true)
	f.Fuzz(func(t *testing.T, layout, text string, forFiles bool) {
		format, err := timefmt.Compile(layout)
		if err != nil {
			return
		}
		for _, held := range []int64{0, -1 << 63, 1<<63 - 2} {
			write(format, column.TimestampTZ, held, time.UTC)
		}
		format.ForFiles = forFiles
		var m, again column.Moment
		if format.Parse(&m, []byte(text)) != nil {
			return
		}
		held, fits := m.As(column.KindTimestamp, nil)
		if m.Nanos < 0 || m.Nanos >= int64(24*time.Hour) || !fits {
			t.Fatalf("%q in the format %q gives %+v", text, layout, m)
		}
		iso := compile(t, "%c.%f")
		err = iso.Parse(&again, write(iso, column.Timestamp, held, nil))
		if back, _ := again.As(column.KindTimestamp, nil); err != nil || back != held {
			t.Fatalf("%q in the format %q gives %d, and then %d: %v", text, layout, held, back, err)
		}
	})
}
