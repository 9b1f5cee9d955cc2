package lists

import (
	"cmp"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// removals are the rows of a log of changes that take back its earlier rows.
type removals struct {
	byRule map[site.Rule][]removedAt
	// lines has the line of each of the list's entries.
	lines []int
}

type removedAt struct {
	uses usage.Set
	date time.Time
	// entriesBefore is its place in the file.
	entriesBefore int
}

func (r *removals) add(removed exclusion.Exclusion, isOurFeed bool) {
	at := removedAt{uses: removed.Uses, date: removed.Since, entriesBefore: len(r.lines)}
	if isOurFeed {
		// Our own feed is in order, and says "remove" only once nothing at all excludes the address.
		at.uses, at.date = usage.Everything, time.Time{}
	}
	r.byRule[removed.Rule] = append(r.byRule[removed.Rule], at)
}

// follows goes by dates where they tell, since a log may have its newest row first.
func (at removedAt) follows(entry exclusion.Exclusion, place int) bool {
	if at.date.IsZero() || entry.Since.IsZero() || at.date.Equal(entry.Since) {
		return place < at.entriesBefore
	}
	return at.date.After(entry.Since)
}

// apply rejects the entries of which nothing is left.
func (r *removals) apply(list *Exclusions) {
	kept, lines := list.Entries[:0], r.lines[:0]
	for place, entry := range list.Entries {
		for _, at := range r.byRule[entry.Rule] {
			if at.follows(entry, place) {
				entry.Uses = entry.Uses.Without(at.uses)
			}
		}
		if entry.Uses == usage.Nothing {
			list.Rejected = append(list.Rejected, Rejection{Line: r.lines[place], Text: entry.Target(), Cause: TakenBack})
			continue
		}
		kept, lines = append(kept, entry), append(lines, r.lines[place])
	}
	list.Entries, list.lines = kept, lines
	slices.SortStableFunc(list.Rejected, func(a, b Rejection) int { return cmp.Compare(a.Line, b.Line) })
}
