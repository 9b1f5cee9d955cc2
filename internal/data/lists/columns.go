package lists

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

type column int

const (
	addressColumn column = iota
	pathColumn
	scopeColumn
	sourceColumn
	usesColumn
	dateColumn
	priorityColumn
	depthColumn
	withinColumn
	subdomainsColumn
	severityColumn
	columnCount
)

// headings lists the names that each column goes by, the best first. A URL
// comes before a host, so that a page is not widened to its site.
var headings = [columnCount][]string{
	addressColumn: {
		"target", "url", "urls", "uri", "seed", "seeds", "seedurl", "pageurl", "siteurl", "websiteurl", "site", "sites", "host", "hosts", "hostname",
		"domain", "domains", "domainname", "website", "websites", "loc", "link", "links", "address", "webaddress", "page",
	},
	pathColumn:       {"path"},
	scopeColumn:      {"scope"},
	sourceColumn:     {"source"},
	usesColumn:       {"uses", "refuseduses"},
	dateColumn:       {"since", "date", "added", "dateadded", "addedon", "addedat", "created", "createdat", "optedout", "timestamp", "time"},
	priorityColumn:   {"priority"},
	depthColumn:      {"depth", "maxdepth"},
	withinColumn:     {"within"},
	subdomainsColumn: {"subdomains", "includesubdomains"},
	severityColumn:   {"severity"},
}

// header says what the cells of a row are.
type header struct {
	// places gives for each column the cells that may hold it, the best first.
	places [columnCount][]int
	width  int
	// unread are the headings of the other cells, and rivals the cells that each claim to hold what is meant.
	unread []string
	rivals []int
	// headings is the header as it is written.
	headings []string
	// marks are the cells that can take a row back, and statuses those among them that are there for that.
	marks    []markColumn
	statuses []int
	// isLoose is true if no heading for the address is one of the known ones.
	isLoose bool
	// coversSubdomains is true of Mastodon's lists.
	coversSubdomains bool
}

func plainHeading(cell string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("_-:#", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, cell)
}

func readHeader(cells []string) (h header, found bool) {
	names := make([]string, len(cells))
	for i, cell := range cells {
		names[i] = plainHeading(cell)
	}
	for c, known := range headings {
		for _, name := range known {
			if i := slices.Index(names, name); i >= 0 {
				h.places[c] = append(h.places[c], i)
			}
		}
	}
	h.places[usesColumn] = nil
	for i, name := range names {
		if slices.Contains(headings[usesColumn], name) {
			h.places[usesColumn] = append(h.places[usesColumn], i) // all of them count
		}
		reader, isStatus := markReaderFor(name)
		if isStatus {
			h.statuses = append(h.statuses, i)
		}
		if !slices.Contains(h.places[addressColumn], i) {
			h.marks = append(h.marks, markColumn{i, reader})
		}
	}
	h.headings = slices.Clone(cells)
	h.width, h.isLoose = len(cells), h.places[addressColumn] == nil
	h.coversSubdomains = slices.Contains(cells, "#domain")
	isVague := func(i int) bool { return slices.Contains(vagueHeadings, names[i]) }
	h.rivals = slices.DeleteFunc(slices.Clone(h.places[addressColumn]), isVague)
	if len(slices.DeleteFunc(names, isEmpty)) > 1 {
		h.readLooseHeadings(cells)
	}
	return h, h.places[addressColumn] != nil
}

var mastodonSeverities = []string{"suspend", "silence", "limit"}

func (h *header) row(line int, cells []string) row {
	r := row{line: line, mark: h.markOf(cells)}
	for c, places := range h.places {
		for _, i := range places {
			if i < len(cells) && (r.cells[c] == "" || column(c) == addressColumn && isPageOf(cells[i], r.cells[c])) {
				r.cells[c] = cells[i]
			}
		}
	}
	r.cells[usesColumn], r.err = h.usesIn(cells)
	if h.coversSubdomains || slices.Contains(mastodonSeverities, r.cells[severityColumn]) {
		r.cells[subdomainsColumn] = "yes"
	}
	if h.isNumbered() {
		r.cells[addressColumn] = strings.Join(h.rivalCells(cells), ", ")
	} else if h.hasRival(r.cells[addressColumn], cells) {
		r.err = SeveralColumns
	}
	return r
}

// usesIn also takes a list that was written with the table's own separator, where it can only be that: at the end of the row.
func (h *header) usesIn(cells []string) (string, error) {
	var uses []string
	for _, i := range h.places[usesColumn] {
		if i >= len(cells) {
			break
		}
		uses = append(uses, cells[i])
		runsOn := len(cells) > h.width && cells[i] != "" && slices.Contains(usage.Uses[:], usage.Use(strings.ToLower(cells[i+1])))
		if runsOn && i < h.width-1 {
			return "", BadUse
		}
		if runsOn {
			uses = append(uses, cells[i+1:]...)
		}
	}
	return strings.Join(uses, " "), nil
}

// address joins a host and a path that have cells of their own.
func (r row) address() string {
	address, path := r.cells[addressColumn], r.cells[pathColumn]
	if address == "" || path == "" || hasPath(address) {
		return address
	}
	return strings.TrimSuffix(address, "/") + "/" + strings.TrimPrefix(path, "/")
}

// isPageOf reports whether a cell narrows down another that names only a site.
func isPageOf(cell, siteCell string) bool {
	page, _ := site.GuessRule(cell)
	whole, _ := site.GuessRule(siteCell)
	return page.Path != "" && whole.Path == "" && page.Site.Within(whole.Site)
}

func hasPath(address string) bool {
	return strings.Contains(strings.TrimSuffix(afterScheme(address), "/"), "/")
}

func afterScheme(text string) string {
	if before, after, found := strings.Cut(text, "//"); found && len(before) <= len("'https:") {
		return after
	}
	return text
}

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
	for i, cell := range cells {
		words := strings.ToLower(strings.ReplaceAll(cell, "_", " "))
		switch {
		case cell == "", slices.Contains(taken, i):
		case slices.Contains(h.statuses, i) && !holdsHeading.MatchString(plainHeading(cell)): // "Blocked" may hold the date
		case otherHeading.MatchString(words), len(strings.Fields(words)) > mostWords:
			h.unread = append(h.unread, cell)
		case dateHeading.MatchString(words):
			h.places[dateColumn] = append(h.places[dateColumn], i)
		case listHeading.MatchString(words), h.isLoose && addressHeading.MatchString(words):
			h.places[addressColumn], h.rivals = append(h.places[addressColumn], i), append(h.rivals, i)
		case !slices.Contains(h.statuses, i):
			h.unread = append(h.unread, cell)
		}
	}
}

// isNumbered is true of headings such as "Domain 1" and "Domain 2", which are one list.
func (h *header) isNumbered() bool {
	stem := func(i int) string { return strings.TrimRight(h.headings[i], "0123456789 ") }
	return len(h.rivals) > 1 && !slices.ContainsFunc(h.rivals, func(i int) bool { return stem(i) != stem(h.rivals[0]) })
}

func (h *header) rivalCells(cells []string) (filled []string) {
	for _, i := range h.rivals {
		if i < len(cells) && cells[i] != "" {
			filled = append(filled, cells[i])
		}
	}
	return filled
}

// hasRival is true where another cell claims to be the address, and names something that the chosen one does not.
func (h *header) hasRival(chosen string, cells []string) bool {
	return len(h.rivals) > 1 && slices.ContainsFunc(h.rivalCells(cells), func(cell string) bool {
		if cell == chosen || !holdsAddresses(cell) {
			return false
		}
		ours, ourFault := site.GuessRule(chosen)
		theirs, theirFault := site.GuessRule(cell)
		return ourFault != nil || theirFault != nil || !ours.Site.Within(theirs.Site) && !theirs.Site.Within(ours.Site)
	})
}
