package db

import (
	"slices"
	"strconv"
	"strings"
)

// Where gathers the conditions of a query whose filters are optional, so that
// each engine sees only those in use and can pick an index for them.
type Where struct {
	conditions []string
	args       []any
}

// And adds a condition, in which each ? stands for the next argument.
func (w *Where) And(condition string, args ...any) {
	for _, arg := range args {
		condition = strings.Replace(condition, "?", w.Bind(arg), 1)
	}
	w.conditions = append(w.conditions, "("+condition+")")
}

// Bind adds an argument and returns its placeholder.
func (w *Where) Bind(arg any) string {
	w.args = append(w.args, arg)
	return "$" + strconv.Itoa(len(w.args))
}

// SQL returns the conditions.
func (w *Where) SQL() string {
	if len(w.conditions) == 0 {
		return "TRUE"
	}
	return strings.Join(w.conditions, " AND ")
}

// Args returns the arguments. It must follow the last Bind.
func (w *Where) Args() []any { return slices.Clone(w.args) }

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// Containing returns the pattern that finds a text anywhere, for LIKE with ESCAPE '\'.
func Containing(text string) string { return "%" + likeEscaper.Replace(Storable(text)) + "%" }
