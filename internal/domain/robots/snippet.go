package robots

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A group for one crawler replaces the group for *. With this comment in it,
// ours follows both, so that a pasted snippet opens nothing that was closed.
const inheritComment = "# Plus the rules for *"

// Only a rule ends a list of User-agent lines. This one forbids nothing.
const emptyRule = "Disallow:"

// Change is what an owner wants of the crawler: to keep out of a path, or to wait longer.
type Change struct {
	Disallow string
	Delay    time.Duration
}

// Example returns a path that the change closes.
func (c Change) Example() string { return exampleOf(c.Disallow) }

func (c Change) line() string {
	if c.Disallow != "" {
		return "Disallow: " + c.Disallow
	}
	return fmt.Sprint("Crawl-delay: ", c.Delay.Seconds())
}

// Snippet returns lines that join no other crawler's group, whether they are
// pasted above it or below it. inherit is for a crawler that uses this parser.
func Snippet(name string, change Change, inherit bool) string {
	// The comment does no harm even if it lands on the end of the file's last line.
	lines := []string{"# End any group above", emptyRule, "", "User-agent: " + name, change.line()}
	if change.Disallow == "" {
		lines = append(lines, emptyRule)
	}
	if inherit && change.Disallow != "/" {
		lines = append(lines, inheritComment)
	}
	return strings.Join(lines, "\n")
}

// withInherited adds * to the names if the groups for one of them all ask for that.
func (f *File) withInherited(names []string) []string {
	if !f.inherits {
		return names
	}
	for _, name := range names {
		own := f.groupsNaming(name)
		if len(own) > 0 && !slices.ContainsFunc(own, func(g *group) bool { return !g.inherits }) {
			return append(slices.Clone(names), "*")
		}
	}
	return names
}

// ForOtherParsers returns the file as a crawler reads it that does not know inheritComment.
func (f *File) ForOtherParsers() *File {
	plain := *f
	plain.inherits = false
	return &plain
}
