package site

import (
	"regexp"
	"strings"
)

// MaxPerSubmission is the most addresses that one form may carry.
const MaxPerSubmission = 100

var schemeGap = regexp.MustCompile(`(?i)\b(https?) ?(:?//|:) +`)

// Split divides a form field into addresses at line breaks, spaces and commas.
// It stops as soon as there are more than MaxPerSubmission.
func Split(field string) []string { return SplitUpTo(field, MaxPerSubmission) }

// SplitAll cuts a field into its addresses, however many there are.
func SplitAll(field string) []string { return SplitUpTo(field, len(field)) }

// SplitUpTo stops as soon as there are more than so many.
func SplitUpTo(field string, most int) []string {
	field = schemeGap.ReplaceAllString(markdownLink.ReplaceAllString(field, "$1"), "$1://")
	var addresses []string
	for word := range strings.FieldsSeq(field) {
		addresses = append(addresses, splitWord(word, most)...)
		if len(addresses) > most {
			break
		}
	}
	for i, address := range addresses {
		addresses[i] = strings.TrimRight(address, commas)
	}
	return addresses
}

// splitWord keeps a comma inside a path or query, unless another site follows it.
func splitWord(word string, most int) (addresses []string) {
	inPath := false
	for _, piece := range afterComma.FindAllString(word, -1) {
		bare, last := strings.TrimRight(piece, commas), len(addresses)-1
		switch {
		case len(addresses) > most:
			return addresses
		case inPath && len(addresses[last]) > maxURLBytes:
			addresses[last] += bare
			return addresses // it will be refused, and the whole form with it
		case inPath && !startsSite(bare):
			addresses[last] += piece
		case strings.Trim(unwrap(bare), SentenceEnds+"-–—*") != "":
			addresses = append(addresses, piece)
			inPath = strings.ContainsAny(webScheme.ReplaceAllString(unwrap(bare), ""), "/?#")
		}
	}
	return addresses
}

const commas = ",;，、،"

// afterComma matches each piece of a word, with the commas that end it.
var afterComma = regexp.MustCompile(`(?i:https?;//)?[^` + commas + `]*[` + commas + `]*`)

func startsSite(piece string) bool {
	u, err := ParsePage(piece)
	return err == nil && (!u.Site.HasUnknownEnding() || strings.Contains(piece, "//"))
}
