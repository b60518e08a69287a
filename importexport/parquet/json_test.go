package parquet

import (
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go/format"
)

func TestJSONMustBeValid(t *testing.T) {
	for text, want := range map[string]string{`{"admin": true}`: `JSON [[{"admin": true}]]`, `1, "admin": true`: `'1, "admin": true' is not valid JSON`} {
		file := plainFile(scalarElement(pq.ByteArray, 0, &pq.JsonType{}), 1, int32(len(text)), []byte(text))
		if got := loaded(t, file, nil); !strings.HasSuffix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
