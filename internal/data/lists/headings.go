package lists

import (
	"regexp"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// Under these, an address may only be evidence.
var vagueHeadings = []string{"link", "links", "address", "page"}

var (
	listHeading    = regexp.MustCompile(`\b(domains|urls|sites|websites|hosts|hostnames)\b`)
	addressHeading = regexp.MustCompile(`\b(domain|url|site|website|host|hostname)\b`)
	dateHeading    = regexp.MustCompile(`\b(date|since|(added|blocked|excluded|received|requested)( at| on)?$)\b`)
	// A heading with one of these is about something else.
	otherHeading = regexp.MustCompile(`\b(number|count|owner|requester|contact|evidence|source|allowed|except\w*|expir\w*|until|end|updated|lifted|removed|revoked|withdrawn|unblocked|review\w*|due)\b`)
)

// readLooseHeadings takes headings such as "List of domains/URLs" and "Date blocked" by their words.
func (h *header) readLooseHeadings(cells []string) {
	const mostWords = 8
	taken := slices.Concat(h.places[:]...)
	taken = append(taken, h.ends...)
	for i, cell := range cells {
		words := strings.ToLower(strings.ReplaceAll(cell, "_", " "))
		switch {
		case cell == "", slices.Contains(taken, i):
		case otherHeading.MatchString(words), len(strings.Fields(words)) > mostWords:
			h.unread = append(h.unread, cell)
		case dateHeading.MatchString(words):
			h.places[dateColumn] = append(h.places[dateColumn], i)
		case listHeading.MatchString(words), h.isLoose && addressHeading.MatchString(words):
			h.places[addressColumn], h.rivals = append(h.places[addressColumn], i), append(h.rivals, i)
		case !slices.Contains(h.holds, i):
			h.unread = append(h.unread, cell)
		}
	}
}

var (
	holdsHeading = regexp.MustCompile(`^(is)?(block(ed)?|excluded?|opt(ed)?out|active|enabled)\??$`)
	endsHeading  = regexp.MustCompile(`^(date|is)?(removed|lifted|revoked|withdrawn|unblocked|allow(ed)?)(date|on|at)?\??$`)
)

// findSwitches notes the columns that say whether a row holds, and those that say when it ended.
func (h *header) findSwitches(names []string) {
	for i, name := range names {
		if holdsHeading.MatchString(name) {
			h.holds = append(h.holds, i)
		} else if endsHeading.MatchString(name) {
			h.ends = append(h.ends, i)
		}
	}
}

func (h *header) takesBack(cells []string) bool {
	return slices.ContainsFunc(h.holds, func(i int) bool { return i < len(cells) && isNo(cells[i]) }) ||
		slices.ContainsFunc(h.ends, func(i int) bool { return i < len(cells) && cells[i] != "" && !isNo(cells[i]) })
}

// isNumbered is true of headings such as "Domain 1" and "Domain 2", which are one list.
func (h *header) isNumbered() bool {
	stem := func(i int) string { return strings.TrimRight(h.headings[i], "0123456789 ") }
	return len(h.rivals) > 1 && !slices.ContainsFunc(h.rivals, func(i int) bool { return stem(i) != stem(h.rivals[0]) })
}

func (h *header) allRivals(cells []string) string {
	var list []string
	for _, i := range h.rivals {
		if i < len(cells) && cells[i] != "" {
			list = append(list, cells[i])
		}
	}
	return strings.Join(list, ", ")
}

// hasRival is true where another cell claims to be the address, and names something that the chosen one does not.
func (h *header) hasRival(chosen string, cells []string) bool {
	return len(h.rivals) > 1 && slices.ContainsFunc(h.rivals, func(i int) bool {
		if i >= len(cells) || cells[i] == chosen || !holdsAddresses(cells[i]) {
			return false
		}
		ours, ourFault := site.GuessRule(chosen)
		theirs, theirFault := site.GuessRule(cells[i])
		return ourFault != nil || theirFault != nil || !ours.Site.Within(theirs.Site) && !theirs.Site.Within(ours.Site)
	})
}
