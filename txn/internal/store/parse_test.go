package store

import (
	"os"
	"testing"
)

func FuzzParsers(f *testing.F) {
	for _, name := range []string{"format1/MANIFEST-000001", "format1/000005.log"} {
		data, err := os.ReadFile("../../../testdata/" + name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
		for _, edit := range (recordFile{data: data}).readFrom(0).records {
			f.Add(edit)
		}
	}
	f.Add(syncedLengths{{"000002.log", 70}}.encode(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, file := range []recordFile{{data, 0}, {data, 5}} {
			run := file.readFrom(0)
			at, resumes := file.resumeAfter(run)
			if run.end > run.stop || run.stop > len(data) || resumes && at < run.stop || file.torn(run) && run.closed {
				t.Errorf("the run is %+v, and resumes at %d", run, at)
			}
		}
		if edit, err := parseEdit(data); err == nil {
			newManifest().applyEdit(edit)
		}
		parseSynced(data)
	})
}
