package db

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// Dialect spells the few things that the engines write differently. Queries
// mark them as {name} or {name $1}.
type Dialect struct {
	// Name picks an engine's own migrations.
	Name string
	// Macros write $N where their argument goes.
	Macros      map[string]string
	Placeholder func(position int) string
	Texts       func(TextList) any
	IDs         func(IDList) any
	// RowLocks is false where the one writer already excludes all others.
	RowLocks bool

	expanded, valueLists sync.Map
}

var macro = regexp.MustCompile(`\{(\w+) ?(\$\d+)?\}`)

// Expand replaces a query's macros. It fails on an unknown one, or on the wrong number of arguments.
func (d *Dialect) Expand(query string) (string, error) {
	if !strings.Contains(query, "{") {
		return query, nil
	}
	if cached, found := load(&d.expanded, query); found {
		return cached, nil
	}
	var err error
	expanded := macro.ReplaceAllStringFunc(query, func(use string) string {
		parts := macro.FindStringSubmatch(use)
		name, argument := parts[1], parts[2]
		spelling, known := d.Macros[name]
		if !known || strings.Contains(spelling, "$N") != (argument != "") {
			err = fmt.Errorf("unknown SQL macro %s", use)
		}
		return strings.ReplaceAll(spelling, "$N", argument)
	})
	if err != nil {
		return "", err
	}
	d.expanded.Store(query, expanded)
	return expanded, nil
}

// values returns the placeholders for several rows.
func (d *Dialect) values(rows, columns int) string {
	shape := [2]int{rows, columns}
	if cached, found := load(&d.valueLists, shape); found {
		return cached
	}
	tuples, cells := make([]string, rows), make([]string, columns)
	for row := range tuples {
		for i := range cells {
			cells[i] = d.Placeholder(row*columns + i + 1)
		}
		tuples[row] = "(" + strings.Join(cells, ",") + ")"
	}
	list := strings.Join(tuples, ",")
	d.valueLists.Store(shape, list)
	return list
}

func load[Key comparable](cache *sync.Map, key Key) (text string, found bool) {
	cached, _ := cache.Load(key)
	text, found = cached.(string)
	return text, found
}
