package statement

import (
	"encoding/csv"
	"slices"
	"strings"
)

// FindInFile is Find, but also reads any number of receipts from the CSV that a list of sites results in.
func FindInFile(text string, keys []Verifier) (findings []Finding) {
	rows, err := csv.NewReader(strings.NewReader(decode(text))).ReadAll()
	if err != nil || len(rows) == 0 || !slices.Contains(rows[0], "receipt") {
		return Find(text, keys)
	}
	column := slices.Index(rows[0], "receipt")
	for _, row := range rows[1:] {
		if row[column] != "" {
			signed, err := Verify(row[column], keys)
			findings = append(findings, Finding{Signed: signed, Err: err})
		}
	}
	if len(findings) == 0 {
		return Find(text, keys)
	}
	return findings
}
