//go:build cgo

package functions

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A difference is one that the manual lists under a heading. The pattern must match "call = got, not want".
type difference struct {
	heading string
	pattern *regexp.Regexp
}

func listed(heading, pattern string) difference {
	return difference{heading, regexp.MustCompile("(?s)" + pattern)}
}

var differences = []difference{
	listed("Offsets with seconds", `= .*\+00:53:28, not .*\+00:53$`),
	listed("Escapes in JSON", `= .*\\u00e9.*, not .*é`),
	listed("NaN and infinity in JSON", `^to_json.* = "(nan|-?inf)", not (NaN|-?Infinity)$`),
	listed("NULL separator or key", `^map_extract\(.*, \(CAST\(NULL AS VARCHAR\)\)\) = <NULL>`),
	listed("NULL separator or key", `list_intersect.* = <NULL>, not (0|\[\])$`),
	listed("Empty matches", `^regexp_extract_all\(.*'a\*'\) = \[.*, not \[.*''.*\]$`),
	listed("Variance that overflows", `^(var|stddev)_\w+\(x\) = (nan|inf), not (nan|inf|0\.0)$`),
	listed("Negating the least integer", `^-\(CAST\('-9223372036854775808' AS BIGINT\)\) = <error>`),
	listed("Merge patches", `^json_merge_patch\(\(CAST\('[^{].* = \{"z":\{\}\}, not `),
	listed("Parts out of range", `^make_timestamptz.* = <error>`),
	listed("The mean of intervals", `^avg\(iv\) = `),
	listed("Digits of large floats", `^printf\(.*'-?1e300'.* = .*000052504760255204420248.*, not .*0000525324139744043350`),
	listed("Skewness of zero", `^skewness\(.* = (0\.0|-?[\d.]+e-1[4-9]), not (0\.0|-?[\d.]+e-1[4-9])$`),
	listed("Distant timestamps", `^(median\(ts|quantile_cont\(ts|to_timestamp).* = [3-9]\d{3,}-.*, not \d{4,}-`),
}

func excused(call, got, want string) bool {
	text := call + " = " + got + ", not " + want
	return slices.ContainsFunc(differences, func(d difference) bool { return d.pattern.MatchString(text) })
}

func TestTheManualListsEachDifference(t *testing.T) {
	page, err := os.ReadFile("../../docs/functions.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range differences {
		if !strings.Contains(string(page), "\n| "+d.heading+" | ") {
			t.Errorf("docs/functions.md does not list %q", d.heading)
		}
	}
}
