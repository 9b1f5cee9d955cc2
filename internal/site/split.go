package site

import (
	"regexp"
	"strings"
)

// MaxPerSubmission is the most addresses that one form may carry.
const MaxPerSubmission = 100

var schemeGap = regexp.MustCompile(`(?i)\b(https?) ?(:?//|:) +`)

// Split divides a form field into addresses at line breaks, spaces and commas.
// A comma inside a path or query stays, unless another site follows it.
func Split(field string) []string {
	field = schemeGap.ReplaceAllString(markdownLink.ReplaceAllString(field, "$1"), "$1://")
	var addresses []string
	for word := range strings.FieldsSeq(field) {
		inPath := false
		for _, piece := range splitAfterCommas(word) {
			bare := strings.TrimRight(piece, commas)
			if inPath && !startsSite(bare) {
				addresses[len(addresses)-1] += piece
			} else if strings.Trim(unwrap(bare), SentenceEnds+"-–—*") != "" {
				addresses = append(addresses, piece)
				inPath = strings.ContainsAny(webScheme.ReplaceAllString(unwrap(bare), ""), "/?#")
			}
		}
	}
	for i, address := range addresses {
		addresses[i] = strings.TrimRight(address, commas)
	}
	return addresses
}

const commas = ",;，、،"

var afterComma = regexp.MustCompile(`(?i:https?;//)?[^` + commas + `]*[` + commas + `]*`)

func splitAfterCommas(word string) []string { return afterComma.FindAllString(word, -1) }

func startsSite(piece string) bool {
	name, err := ParseAnyPage(piece)
	return err == nil && (!name.HasUnknownEnding() || strings.Contains(piece, "//"))
}
