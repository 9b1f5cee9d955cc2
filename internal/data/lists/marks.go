package lists

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
)

// standing is whether a row asks for an exclusion. A later one in this list outweighs an earlier.
type standing int

const (
	inForce standing = iota
	unclear
	// void is a row that allows, was turned down, or is over.
	void
	// removal also takes back what its file added before.
	removal
)

// mark is what a row's other cells say of its standing.
type mark struct {
	standing standing
	// quote is the cell that is unclear, with its heading.
	quote     string
	expiresAt time.Time
}

func (m mark) with(other mark) mark {
	if other.standing > m.standing {
		m.standing, m.quote = other.standing, other.quote
	}
	m.expiresAt = dates.Earliest(m.expiresAt, other.expiresAt)
	return m
}

// fault is nil for a row that is in force.
func (m mark) fault(now time.Time) error {
	switch {
	case m.standing >= void, !m.expiresAt.IsZero() && m.expiresAt.Before(now):
		return NoExclusion
	case m.standing == unclear:
		return fmt.Errorf("%s: %w", m.quote, UnclearStatus)
	}
	return nil
}

// plainFault is for an owner's list, which stops nothing by itself. Its statuses and expiries are mostly a registrar's.
func (m mark) plainFault() error {
	if m.standing >= void {
		return NoExclusion
	}
	return nil
}

// These words are spelt as plainHeading leaves them.
var (
	removalWords = []string{
		"remove", "removed", "delete", "deleted", "undo", "undone", "lift", "lifted", "revoke", "revoked", "withdraw", "withdrawn",
		"unblock", "unblocked", "retracted", "rescinded", "reverted", "reversed", "cancelled", "canceled", "expired", "ended", "delisted", "optedin",
	}
	endedWords    = []string{"rejected", "declined", "dismissed", "inactive", "disabled", "deactivated"}
	allowingWords = []string{
		"allow", "allowed", "allowlist", "allowlisted", "whitelist", "whitelisted", "permit", "permitted", "exceptions", "direct", "noop",
		"optin", "donotblock", "donotexclude",
	}
	inForceWords = []string{
		"add", "added", "create", "created", "insert", "active", "inforce", "current", "enabled", "on", "ok", "valid", "live", "permanent",
		"block", "blocked", "blocklist", "blocklisted", "blacklist", "blacklisted", "ban", "banned", "deny", "disallow", "disallowed", "listed",
		"exclude", "excluded", "optout", "optedout", "stop", "stopped", "donotcrawl", "suspend", "suspended", "silence", "limit",
		"approved", "accepted", "granted", "upheld", "confirmed", "verified", "applied", "processed", "done", "complete", "completed",
	}
	noValueWords = []string{"", "null", "nil", "none", "never", "n/a", "na", "nan", "nat", `\n`}
)

// leadingWord leaves out a remark, as in "Removed (by owner)", and brackets around the whole.
func leadingWord(cell string) string {
	cell, _, _ = strings.Cut(strings.TrimLeft(cell, "(["), "(")
	return plainHeading(strings.TrimRight(cell, ")].!"))
}

// standingOf is inForce for any word that is not known to say otherwise.
func standingOf(cell string) standing {
	word := leadingWord(cell)
	switch {
	case slices.Contains(removalWords, word):
		return removal
	case slices.Contains(endedWords, word), slices.Contains(allowingWords, word):
		return void
	}
	return inForce
}

// A markReader reads the cells of one kind of column. They are never empty.
type markReader func(cell string) mark

var (
	statusHeading = regexp.MustCompile(`^(\w*status|(request|case|optout|block|exclusion)?state|action|op|operation|decision|outcome|resolution|verdict|disposition)$`)
	// These are a registrar's switches, which may be off for a row that holds.
	settingHeading = regexp.MustCompile(`(privacy|protection|whois|renew|renewal|(^|[^b])lock|ssl|dnssec)status$`)
	// These may say whether a row holds, or be about something else.
	kindHeading   = regexp.MustCompile(`^(severity|policy|(event|change)(type)?)$`)
	holdsHeading  = regexp.MustCompile(`^(is)?(block(ed)?|excluded?|opt(ed)?out|active|enabled|inforce|valid|approved)\??$`)
	expiryHeading = regexp.MustCompile(`^((date)?expir(y|es|ation)(date|on|at|time)?|(valid|blocked|excluded)?until|validto|enddate|ends(on|at)?)$`)
	endsHeading   = regexp.MustCompile(`^(date|is|was)?(removed?|removal|deleted?|deletion|lifted|revoked|withdrawn|unblocked|rejected|declined|undone|` +
		`retracted|rescinded|cancell?ed|expired|ended|inactive|disabled|allow(ed)?)(date|on|at|time|by)?\??$`)
	httpStatus = regexp.MustCompile(`^[1-5]\d\d$`)
	zeroDate   = regexp.MustCompile(`^000[01]-0[01]-0[01]|^0\.0+$`)
)

// markReaderFor takes a plain heading. isStatus is false where the column says more than is read from it.
func markReaderFor(heading string) (reader markReader, isStatus bool) {
	switch {
	case settingHeading.MatchString(heading):
		return func(string) mark { return mark{} }, false
	case statusHeading.MatchString(heading):
		return readStatus, true
	case kindHeading.MatchString(heading):
		return func(cell string) mark { return mark{standing: standingOf(cell)} }, true
	case holdsHeading.MatchString(heading):
		return readHolds, true
	case endsHeading.MatchString(heading):
		return readEnd, true
	case expiryHeading.MatchString(heading):
		return readExpiry, false // an exclusion that is imported does not expire
	}
	return readRemark, false
}

func readStatus(cell string) mark {
	word := leadingWord(cell)
	switch {
	case slices.Contains(inForceWords, word), slices.Contains(noValueWords, word), isYes(cell), httpStatus.MatchString(cell):
		return mark{}
	case isNo(cell), word == "off":
		return mark{standing: void}
	}
	return mark{standing: max(unclear, standingOfPhrase(cell))}
}

var negation = regexp.MustCompile(`(?i)\b(not?|never|to|be|pending|requested|partly|partially)\b|n.t\b|\?`)

// standingOfPhrase reads a status such as "withdrawn on 1 May".
func standingOfPhrase(cell string) standing {
	found := standingOf(cell)
	if negation.MatchString(cell) {
		return found
	}
	for word := range strings.FieldsFuncSeq(cell, func(r rune) bool { return !unicode.IsLetter(r) }) {
		found = max(found, standingOf(word))
	}
	return found
}

// readHolds takes a date for the day since which the row holds.
func readHolds(cell string) mark {
	if _, isDate := dates.Parse(cell); isDate || datelike.MatchString(cell) {
		return mark{}
	}
	return readStatus(cell)
}

func isUnset(cell string) bool {
	return isNo(cell) || slices.Contains(noValueWords, plainHeading(cell)) || zeroDate.MatchString(cell)
}

func readEnd(cell string) mark {
	if isUnset(cell) {
		return mark{}
	}
	return mark{standing: void}
}

func readExpiry(cell string) mark {
	if isUnset(cell) || slices.Contains([]string{"permanent", "forever", "indefinite"}, leadingWord(cell)) {
		return mark{}
	}
	at, isDate := dates.Parse(cell)
	if !isDate {
		return mark{standing: unclear}
	}
	return mark{expiresAt: at}
}

// readRemark is for a column of unknown meaning, where a bare "removed" may be said of the row or of something else.
func readRemark(cell string) mark {
	word := leadingWord(cell)
	if slices.Contains(removalWords, word) || slices.Contains(endedWords, word) {
		return mark{standing: unclear}
	}
	return mark{}
}

// markColumn is a cell that may say whether its row holds.
type markColumn struct {
	place int
	read  markReader
}

func (h *header) markOf(cells []string) (all mark) {
	for _, column := range h.marks {
		if column.place >= len(cells) || cells[column.place] == "" {
			continue
		}
		one := column.read(cells[column.place])
		if one.standing == unclear {
			one.quote = fmt.Sprintf("%.40s is %.40q", strings.Join(strings.FieldsFunc(h.headings[column.place], unicode.IsControl), " "), cells[column.place])
		}
		all = all.with(one)
	}
	return all
}
