// Package dnsrecord holds the rules of the opt-out record, the TXT record by which a site stops every
// Doorstep at once: how it is spelt, where it is looked for, and which exclusions it amounts to.
package dnsrecord

import (
	"regexp"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// Record is what one TXT record refuses.
type Record struct {
	Uses       usage.Set
	Subdomains bool
	// IsUnclear says that a value was not understood, and so was read as strictly as it could be.
	IsUnclear bool
}

// String spells the record as it should be published.
func (r Record) String() string {
	refused := "all"
	if r.Uses != usage.Everything {
		refused = strings.ReplaceAll(r.Uses.String(), " ", ",")
	}
	text := "v=doorstep1; refuse=" + refused
	if r.Subdomains {
		text += "; subdomains=yes"
	}
	return text
}

// exclusionAt keeps a shared host's record to the host itself. Its own subdomains each get an exclusion when they are met.
func (r Record) exclusionAt(name site.Site) exclusion.Exclusion {
	rule := name.Rule()
	if r.Subdomains && !name.HasTenants() {
		rule.Scope = site.ScopeDomain
	}
	return exclusion.Exclusion{Rule: rule, Source: exclusion.FromDNS, Uses: r.Uses}
}

var (
	// Panels keep the quotes that people paste, and some escape them, and semicolons too.
	strayMarks = strings.NewReplacer(`\`, "", "&quot;", "", `"`, "", "'", "", "`", "", "“", "", "”", "", "„", "", "‘", "", "’", "", "«", "", "»", "")
	// Phones and word processors turn hyphens into dashes.
	dashes = regexp.MustCompile(`\p{Pd}`)
	// A zone file's whole line may have been pasted as the value.
	zoneLineStart = regexp.MustCompile(`^[^=;]*\btxt `)
	// DNS joins a record's strings with nothing between them, so a tag may touch the value before it.
	gluedTag = regexp.MustCompile(`([a-z0-9])((refuse|subdomains?) ?=)`)
	bareTag  = regexp.MustCompile(`^(refuse|subdomains?)\b`)
	anyTag   = regexp.MustCompile(`[a-z][a-z0-9_-]* ?=`)
	version  = regexp.MustCompile(`^doorstep ?[0-9.]*($|[ ,:])`)

	wordsForYes = []string{"yes", "y", "true", "on", "1"}
	wordsForNo  = []string{"no", "n", "false", "off", "0", "none"}
)

// Parse reads one TXT record, with its strings joined. Any that is not ours means nothing.
func Parse(text string) (record Record, isOurs bool) {
	record.Uses = usage.Nothing
	for _, tag := range tagsIn(text) {
		name, value, hasValue := strings.Cut(tag, "=")
		name, value = strings.Trim(name, " ,"), strings.Trim(value, " ,")
		if !hasValue {
			name, value = readBare(name)
		}
		switch name {
		case "v":
			isOurs = isOurs || version.MatchString(value)
		case "refuse":
			record.refuse(value)
		case "subdomains", "subdomain":
			record.cover(value)
		}
	}
	if record.Uses == usage.Nothing {
		record.Uses, record.IsUnclear = usage.Everything, true
	}
	return record, isOurs
}

// tagsIn cuts at each semicolon, and wherever one was left out before a tag.
func tagsIn(text string) []string {
	text = strayMarks.Replace(strings.ToLower(text))
	text = strings.Join(strings.Fields(text), " ")
	text = dashes.ReplaceAllString(text, "-")
	text = zoneLineStart.ReplaceAllString(text, "")
	text = gluedTag.ReplaceAllString(text, "$1;$2")
	text = anyTag.ReplaceAllString(text, ";$0")
	return strings.Split(text, ";")
}

// readBare makes a tag of words without an equals sign. Unless they start with a tag's name, they continue a list of uses.
func readBare(words string) (name, value string) {
	name = bareTag.FindString(words)
	value = strings.Trim(strings.TrimPrefix(words, name), " :")
	if name == "" && value != "" {
		return "refuse", value
	}
	return name, value
}

func (r *Record) refuse(list string) {
	uses, err := usage.ParseSet(list) // every use, with an error
	r.Uses = r.Uses.With(uses)
	r.IsUnclear = r.IsUnclear || err != nil || list == ""
}

func (r *Record) cover(answer string) {
	if slices.Contains(wordsForNo, answer) {
		return
	}
	r.Subdomains = true
	r.IsUnclear = r.IsUnclear || !slices.Contains(wordsForYes, answer)
}
