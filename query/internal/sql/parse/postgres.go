package parse

import (
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/postgres"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// PostgreSQL's dialect is translated while it is parsed, into forms that mean the same in every dialect. So a view or a
// default keeps the meaning that it was written with, whoever uses it.

// A translation replaces a part of the source in the text that the catalog keeps.
type translation struct {
	start, end int
	text       string
}

// translateToken rewrites the token that has just been scanned.
func (p *parser) translateToken() {
	t, text := &p.tok, ""
	if symbol, ok := p.qualifiedOperator(); ok {
		symbol.start, text = t.start, symbol.key
		*t = symbol
	}
	switch {
	case t.key == "/":
		t.key, text = "//", "//"
	case t.kind == tokenString && postgres.MayDiffer(t.text):
		t.postgres, text = true, "P"+ast.QuoteString(t.text)
	case t.isName() && strings.EqualFold(t.text, "public") && p.peek().key == ".":
		t.text, text = "main", "main"
	}
	if text != "" {
		p.translations = append(p.translations, translation{t.start, t.end, " " + text + " "}.trimmed(p.src))
	}
}

// trimmed keeps a space at either end only where the translation would otherwise join its neighbour.
func (t translation) trimmed(src string) translation {
	if t.start == 0 || !isLetter(src[t.start-1]) && !isDigit(src[t.start-1]) {
		t.text = strings.TrimPrefix(t.text, " ")
	}
	if !strings.ContainsRune("*-<>=~", rune(byteAt(src, t.end))) {
		t.text = strings.TrimSuffix(t.text, " ")
	}
	return t
}

// qualifiedOperator returns the symbol of an OPERATOR(pg_catalog.symbol) that starts here, with the end of the whole.
func (p *parser) qualifiedOperator() (symbol token, ok bool) {
	if !p.isPhrase("OPERATOR", "(", "PG_CATALOG", ".") {
		return symbol, false
	}
	symbol = p.tok
	for range 4 {
		symbol = scan(p.src, symbol.end)
	}
	closing := scan(p.src, symbol.end)
	symbol.end = closing.end
	return symbol, symbol.kind == tokenSymbol && closing.key == ")"
}

// translate notes other words for what has been parsed since an offset.
func (p *parser) translate(start int, text string) {
	at := len(p.translations)
	if at > 0 && p.translations[at-1].start >= p.lastEnd { // the next token has been scanned
		at--
	}
	p.translations = append(p.translations[:at], append([]translation{{start, p.lastEnd, text}}, p.translations[at:]...)...)
}

// translated returns what has been parsed since an offset.
func (p *parser) translated(start int) string {
	first := len(p.translations)
	for first > 0 && p.translations[first-1].start >= start {
		first--
	}
	var text strings.Builder
	for _, t := range p.translations[first:] {
		if t.end <= p.lastEnd {
			text.WriteString(p.src[start:t.start] + t.text)
			start = t.end
		}
	}
	return text.String() + p.src[start:p.lastEnd]
}

// followDialect lets SET dialect govern the rest of its script.
func (p *parser) followDialect(s ast.Statement) {
	if set, ok := s.(*ast.Set); ok && strings.EqualFold(set.Name.Name, "dialect") {
		if name, ok := set.Value.(*ast.Literal); ok {
			p.postgres = strings.EqualFold(name.Text, "postgres")
		}
	}
}

// concurrently skips that word before the name of an index. No index holds writers up while it is built.
func (p *parser) concurrently(kind ast.ObjectKind) {
	if next := p.peek(); kind == ast.IndexObject && next.isName() {
		p.accept("CONCURRENTLY")
	}
}

// ReservedWords lists the words that need quotes to be names.
func ReservedWords() []string { return slices.Sorted(maps.Keys(reserved)) }
