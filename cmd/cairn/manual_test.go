package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	callsCairn  = regexp.MustCompile(`(?m)(^|&& )(\./)?cairn `)
	copyTarget  = regexp.MustCompile(`TO '(.+?)'`)
	localLink   = regexp.MustCompile(`\]\(([\w./-]+\.\w+)(#[\w-]+)?\)`)
)

// TestManual checks the links of each page, and its code blocks in order, in a folder of their own:
//
//   - sh blocks that call cairn are run.
//   - sql blocks are run on one database, after testdata/manual/PAGE.sql if there is one.
//   - A go block is a program, which is run; or its lines come from one file of examples, which go test runs.
//   - A text block straight after a program is its output.
func TestManual(t *testing.T) {
	root, err := filepath.Abs("../..")
	check(t, err)
	pages, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	check(t, err)
	examples := exampleFiles(t, root)
	for _, path := range append(pages, filepath.Join(root, "README.md")) {
		name := strings.TrimSuffix(filepath.Base(path), ".md")
		t.Run(name, func(t *testing.T) {
			text := readText(t, path)
			for _, link := range localLink.FindAllStringSubmatch(fencedBlock.ReplaceAllString(text, ""), -1) {
				if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
					t.Errorf("a link is broken: %v", err)
				}
			}
			enterSandbox(t, root, name)
			blocks := fencedBlock.FindAllStringSubmatch(text, -1)
			for i, block := range blocks {
				switch language, code := block[1], block[2]; {
				case language == "sh" && callsCairn.MatchString(code):
					runCommands(t, code)
				case language == "sql":
					cairn(t, "sql", "manual.cairn", code)
				case language == "go" && strings.HasPrefix(code, "package main"):
					runProgram(t, root, code, blocks[i+1][2])
				case language == "go" && !slices.ContainsFunc(examples, func(file []string) bool { return hasInOrder(file, trimmedLines(code)) }):
					t.Errorf("no file of examples has these lines:\n%s", code)
				}
			}
		})
	}
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func enterSandbox(t *testing.T, root, page string) {
	t.Chdir(t.TempDir())
	check(t, os.Mkdir("testdata", 0o700))
	for _, name := range []string{"testdata/orders.csv", "testdata/customers.csv"} {
		check(t, os.WriteFile(name, []byte(readText(t, filepath.Join(root, name))), 0o600))
	}
	setup := filepath.Join(root, "testdata", "manual", page+".sql")
	if _, err := os.Stat(setup); err == nil {
		script := readText(t, setup)
		for _, target := range copyTarget.FindAllStringSubmatch(script, -1) {
			check(t, os.MkdirAll(filepath.Dir(target[1]), 0o700))
		}
		cairn(t, "sql", "manual.cairn", "--", script)
	}
}

// runCommands lets the test's own binary stand in for the one that go build would make.
func runCommands(t *testing.T, script string) {
	if runtime.GOOS == "windows" {
		return
	}
	self, err := os.Executable()
	check(t, err)
	shell := exec.CommandContext(t.Context(), "sh", "-c", `go() { :; }; ln -sf "$0" cairn; PATH="$PWD:$PATH"; set -e; `+script, self)
	shell.Env = append(os.Environ(), asCommand+"=1")
	if output, err := shell.CombinedOutput(); err != nil {
		t.Errorf("%s%v:\n%s", script, err, output)
	}
}

// runProgram builds code as if it were a folder of the module.
func runProgram(t *testing.T, root, code, want string) {
	overlay, err := json.Marshal(map[string]map[string]string{
		"Replace": {filepath.Join(root, "example", "main.go"): writeFile(t, "main.go", code)},
	})
	check(t, err)
	binary := filepath.Join(t.TempDir(), "example.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-C", root, "-buildvcs=false", "-ldflags=-s",
		"-overlay", writeFile(t, "overlay.json", string(overlay)), "-o", binary, "./example")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	output, err := exec.CommandContext(t.Context(), binary).CombinedOutput()
	equal(t, string(output), want)
	check(t, err)
}

func exampleFiles(t *testing.T, root string) (files [][]string) {
	check(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(entry.Name(), "example") && strings.HasSuffix(name, "_test.go") {
			files = append(files, trimmedLines(readText(t, filepath.Join(root, name))))
		}
		return err
	}))
	return files
}

// trimmedLines leaves out blank lines, comments at the ends of lines, and differences in spacing.
func trimmedLines(code string) (lines []string) {
	for line := range strings.Lines(code) {
		line, _, _ = strings.Cut(" "+line, " // ")
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return lines
}

func hasInOrder(file, lines []string) bool {
	for _, line := range file {
		if len(lines) > 0 && line == lines[0] {
			lines = lines[1:]
		}
	}
	return len(lines) == 0
}
