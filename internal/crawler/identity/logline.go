package identity

import (
	"encoding/csv"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// MaxVisits is the most that one form has checked.
const MaxVisits = 100

// Visit is who made the request in one line of a log.
type Visit struct {
	Line    int
	Address netip.Addr
	// Proxy is the owner's own proxy, if the line names it first and the visitor later.
	Proxy netip.Addr
	// Others are further addresses in the line, which anyone can put in a header.
	Others []netip.Addr
	// Unsure marks one of several addresses in a line that does not say which is the visitor.
	Unsure bool
}

// field matches a named value. One in a URL's query does not count, since the visitor wrote it.
func field(names string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[^\w?&/-])(?:` + names + `)"?\s*[:=]\s*\[?"?([0-9a-f.:\[\]]+)`)
}

var (
	// The ways in which logs mark the visitor's address, the surest first.
	visitorMarks = []*regexp.Regexp{
		regexp.MustCompile(`((?:[0-9a-f.:]+, ?)*[^\s,]+) \S+ \S+ \[\d+/`),          // the common log format, perhaps with a forwarded list first
		regexp.MustCompile(`\d\d:\d\d:\d\d .*?\S+ [A-Z]+ \S+ \S+ \d+ \S+ (\S+)`),   // IIS, after the server's address and port
		regexp.MustCompile(`(?i)(?:\[client |, client: )([0-9a-f.:\[\]]+?)[\],] `), // Apache's and nginx's error logs
		field(`client_?ip|client_?addr(?:ess)?|ClientHost|c-ip`),
		field(`remote[_ ]?(?:addr|ip|host)|source_?ip`),
		regexp.MustCompile(`(?i)(?:^|\s|:)host:([0-9a-f.:]+)(?:\s|$)`), // LTSV
		field(`cf[-_]connecting[-_]ip|client|remote|src`),
	}
	serverField   = field(`\w*server\w*|origin_?ip|upstream\w*|s-ip|dst\w*|local_?(?:addr|ip)`)
	requestPath   = regexp.MustCompile(`\s/\S*`)
	hostField     = field(`\w*host`)
	clientHeading = regexp.MustCompile(`(?i)^(c-ip|(client|remote|source|src|visitor)([ _-]?(ip|addr|address|host))?|ip([ _]address)?)$`)
	global6       = netip.MustParsePrefix("2000::/3")
	carrierNAT    = netip.MustParsePrefix("100.64.0.0/10")
)

// VisitsIn finds the visitor in each line of a log, or each address in a plain
// list. It also returns the numbers of the lines that name no visitor.
func VisitsIn(text string) (visits []Visit, without []int) {
	var layout table
	for i, line := range strings.Split(strings.TrimRight(text, " \r\n"), "\n") {
		line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		if headed, isHeader := tableUnder(line); isHeader {
			layout = headed
			continue
		}
		if line == "" || line[0] == '#' {
			continue
		}
		found := visitsInLine(line, layout)
		if len(found) == 0 {
			without = append(without, i+1)
		}
		for _, visit := range found {
			visit.Line = i + 1
			visits = append(visits, visit)
		}
	}
	return visits, without
}

// table is a log whose header names the visitor's column.
type table struct {
	separator rune // 0 without a header
	column    int
}

func tableUnder(line string) (layout table, isHeader bool) {
	separators := ",;\t"
	if _, names, isW3C := strings.Cut(line, "#Fields:"); isW3C {
		line, separators = strings.TrimSpace(names), " "
	}
	for _, separator := range separators {
		if column := slices.IndexFunc(cells(line, separator), clientHeading.MatchString); column >= 0 && len(addressesIn(line)) == 0 {
			return table{separator: separator, column: column}, true
		}
	}
	return table{}, false
}

func cells(line string, separator rune) []string {
	if separator == ' ' {
		return strings.Fields(line)
	}
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator != '\t'
	row, _ := reader.Read() // a line that is no row has no cells
	return row
}

func visitsInLine(line string, layout table) (visits []Visit) {
	if row := cells(line, layout.separator); layout.column < len(row) {
		if address := parseAddress(row[layout.column]); address.IsValid() {
			return []Visit{{Address: address}}
		}
	}
	for _, mark := range visitorMarks {
		visits = markedVisits(line, mark)
		if len(visits) > 0 {
			return visits
		}
	}
	addresses := addressesIn(serverField.ReplaceAllString(line, " "))
	unsure := len(addresses) > 1 && slices.ContainsFunc(words(line), func(word string) bool { return !parseAddress(word).IsValid() })
	for _, address := range addresses {
		visits = append(visits, Visit{Address: address, Unsure: unsure})
	}
	return visits
}

// markedVisits finds several where a line holds several records, as a JSON array does.
func markedVisits(line string, mark *regexp.Regexp) (visits []Visit) {
	matches := mark.FindAllStringSubmatchIndex(line, -1)
	for i, match := range matches {
		end := len(line)
		if i+1 < len(matches) {
			end = matches[i+1][0]
		}
		marked := line[match[2]:match[3]]
		last := strings.LastIndexAny(marked, ", ") + 1
		address := parseAfterPrefix(marked[last:])
		if !address.IsValid() {
			continue
		}
		// Some records name their visitor twice.
		visit := visitBy(address, marked[:last]+" "+line[match[3]:end])
		if len(visits) == 0 || visits[len(visits)-1].Address != visit.Address {
			visits = append(visits, visit)
		}
	}
	return visits
}

// visitBy looks in the rest of a record for addresses that were forwarded.
func visitBy(peer netip.Addr, rest string) Visit {
	visit := Visit{Address: peer}
	for _, other := range []*regexp.Regexp{serverField, hostField, requestPath} {
		rest = other.ReplaceAllString(rest, " ")
	}
	visit.Others = slices.DeleteFunc(addressesIn(rest), func(a netip.Addr) bool { return a == peer || isInternal(a) })
	// Each proxy appends its own peer, so only the last one is not the visitor's own claim.
	if last := len(visit.Others) - 1; isInternal(peer) && last >= 0 {
		visit.Proxy, visit.Address, visit.Others = peer, visit.Others[last], visit.Others[:last]
	}
	return visit
}

func isInternal(address netip.Addr) bool {
	return address.IsPrivate() || !address.IsGlobalUnicast() || carrierNAT.Contains(address)
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`"',;=()<>{}|`+"\u00a0\ufeff", r) })
}

// addressesIn counts only whole words, so that the version in "Chrome/120.0.0.0" is none.
func addressesIn(text string) (found []netip.Addr) {
	seen := map[netip.Addr]bool{}
	for i, word := range words(text) {
		address := parseAddress(word)
		if i == 0 {
			address = parseAfterPrefix(word)
		}
		if address.IsValid() && !seen[address] {
			found, seen[address] = append(found, address), true
		}
	}
	return found
}

// parseAddress reads an address with or without a port. It is invalid if the word is none.
func parseAddress(word string) netip.Addr {
	word = strings.TrimRight(word, ".,")
	address, err := netip.ParseAddr(strings.Trim(word, "[]"))
	if err != nil {
		withPort, _ := netip.ParseAddrPort(strings.TrimRight(word, "]"))
		address = withPort.Addr()
	}
	// Apache's error log puts a port after an IPv6 address without brackets.
	if colon := strings.LastIndexByte(word, ':'); !address.IsValid() && colon > 0 && len(word)-colon > len(":ffff") {
		address, _ = netip.ParseAddr(word[:colon])
	}
	return address.Unmap().WithZone("")
}

// parseAfterPrefix also reads past the file name and line number that grep puts first.
func parseAfterPrefix(word string) netip.Addr {
	const longestPrefix = 300
	whole := parseAddress(word)
	for start := 0; start < min(len(word), longestPrefix); start++ {
		if start > 0 && word[start-1] != ':' && word[start-1] != '-' {
			continue
		}
		// "12:2001:db8::1" is an address too, but in no range that is in use.
		if address := parseAddress(word[start:]); address.Is4() || global6.Contains(address) {
			return address
		}
	}
	return whole
}
