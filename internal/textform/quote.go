package textform

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// QuoteName puts a name in double quotes unless it is made of letters, digits and underscores.
// It serves messages; text that will be parsed as SQL must quote keywords too.
func QuoteName(name string) string {
	for i, c := range name {
		letter := c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z'
		if !letter && (i == 0 || c < '0' || c > '9') {
			return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
	}
	return name
}

// QuoteText quotes a user's text for a message: cut short, and with control characters escaped.
func QuoteText(text string) string {
	const most = 80
	more := ""
	if len(text) > most {
		end := most
		for end > most-utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end--
		}
		text, more = text[:end], "..."
	}
	quoted := strconv.Quote(text)
	return "'" + strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`) + more + "'"
}
