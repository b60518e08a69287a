package format

import (
	"fmt"
	"strconv"
	"strings"
)

// UniqueNames gives a name to each column that has none, and a number to each repeat.
func UniqueNames(names []string) []string {
	digits := len(strconv.Itoa(len(names) - 1))
	unique, repeats := make([]string, len(names)), make(map[string]int, len(names))
	for i, name := range names {
		if name == "" {
			name = fmt.Sprintf("column%0*d", digits, i)
		}
		unique[i] = name
		for key := strings.ToLower(name); repeats[strings.ToLower(unique[i])] > 0; repeats[key]++ {
			unique[i] = fmt.Sprintf("%s_%d", name, repeats[key])
		}
		repeats[strings.ToLower(unique[i])]++
	}
	return unique
}
