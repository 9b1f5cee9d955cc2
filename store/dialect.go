package store

import (
	"regexp"
	"strings"
	"sync"
)

// dialect spells the few things that the engines write differently. Queries
// mark them as {name} or {name $1}.
type dialect struct {
	name        string
	macros      map[string]string
	placeholder func(position int) string
	texts       func(textList) any
	ids         func(idList) any
	// rowLocks is false where the one writer already excludes all others.
	rowLocks bool
	search   searchSQL

	expanded, valueLists sync.Map
}

// searchSQL is an engine's full-text search.
type searchSQL struct {
	index, unindex string // take a list of text IDs
	adding         string // optional; takes 1 before index and 0 after it
	rank           string // takes a query, a limit and an offset; gives text IDs
	snippet        string // takes a query and a text ID
}

var macro = regexp.MustCompile(`\{(\w+) ?(\$\d+)?\}`)

func (d *dialect) expand(query string) string {
	if !strings.Contains(query, "{") {
		return query
	}
	return memo(&d.expanded, query, func() string {
		return macro.ReplaceAllStringFunc(query, func(use string) string {
			parts := macro.FindStringSubmatch(use)
			return strings.ReplaceAll(d.macros[parts[1]], "$N", parts[2])
		})
	})
}

// values returns the placeholders for several rows.
func (d *dialect) values(rows, columns int) string {
	return memo(&d.valueLists, [2]int{rows, columns}, func() string {
		tuples, cells := make([]string, rows), make([]string, columns)
		for row := range tuples {
			for i := range cells {
				cells[i] = d.placeholder(row*columns + i + 1)
			}
			tuples[row] = "(" + strings.Join(cells, ",") + ")"
		}
		return strings.Join(tuples, ",")
	})
}

func memo[Key comparable](cache *sync.Map, key Key, compute func() string) string {
	cached, found := cache.Load(key)
	if !found {
		cached, _ = cache.LoadOrStore(key, compute())
	}
	text, _ := cached.(string)
	return text
}
