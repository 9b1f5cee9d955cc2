// Package archive writes stored pages out as JSON Lines or WARC.
package archive

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"iter"
	"time"

	"github.com/doorstep-bot/doorstep/internal/usage"
	"github.com/doorstep-bot/doorstep/store"
)

// Record is a page as other programs get it. SHA256 is that of Text.
type Record struct {
	URL              string            `json:"url"`
	Title            string            `json:"title"`
	Description      string            `json:"description"`
	Language         string            `json:"language"`
	Text             string            `json:"text"`
	FetchedAt        time.Time         `json:"fetched_at"`
	SHA256           string            `json:"sha256"`
	Usage            usage.Preferences `json:"usage"`
	Canonical        string            `json:"canonical,omitempty"`
	NoArchive        bool              `json:"noarchive,omitempty"`
	NoSnippet        bool              `json:"nosnippet,omitempty"`
	MaxSnippet       int               `json:"max_snippet,omitempty"`
	UnavailableAfter time.Time         `json:"unavailable_after,omitzero"`
}

// RecordOf converts a page.
func RecordOf(page *store.Page) Record {
	sum := sha256.Sum256([]byte(page.Text))
	return Record{
		URL: page.URL.String(), Title: page.Title, Description: page.Description, Language: page.Language, Text: page.Text,
		FetchedAt: page.FetchedAt, SHA256: hex.EncodeToString(sum[:]), Usage: page.Usage, Canonical: page.Canonical.String(),
		NoArchive: page.NoArchive, NoSnippet: page.NoSnippet, MaxSnippet: page.MaxSnippet, UnavailableAfter: page.ExpiresAt,
	}
}

// WriteJSONLines writes one Record a line.
func WriteJSONLines(out io.Writer, pages iter.Seq2[store.Page, error]) error {
	buffered := bufio.NewWriter(out)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	for page, err := range pages {
		if err == nil {
			err = encoder.Encode(RecordOf(&page))
		}
		if err != nil {
			return err
		}
	}
	return buffered.Flush()
}
