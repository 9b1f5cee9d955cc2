package export

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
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
	SnippetText      string            `json:"snippet_text,omitempty"`
	Author           string            `json:"author,omitempty"`
	PublishedAt      time.Time         `json:"published_at,omitzero"`
	GoneAt           time.Time         `json:"gone_at,omitzero"`
	// These two are set only among all versions, where FetchedAt is when the response first came.
	LastSeenAt time.Time `json:"last_seen_at,omitzero"`
	Withdrawn  bool      `json:"withdrawn,omitempty"`
}

// RecordOf converts a page.
func RecordOf(page *corpus.Page) Record {
	sum := sha256.Sum256([]byte(page.Text))
	return Record{
		URL: page.URL.String(), Title: page.Title, Description: page.Description, Language: page.Language, Text: page.Text,
		FetchedAt: page.FetchedAt, SHA256: hex.EncodeToString(sum[:]), Usage: page.Usage, Canonical: page.Canonical.String(),
		NoArchive: page.NoArchive, NoSnippet: page.NoSnippet, MaxSnippet: page.MaxSnippet, UnavailableAfter: page.ExpiresAt,
		SnippetText: page.SnippetText, Author: page.Author, PublishedAt: page.PublishedAt, GoneAt: page.GoneAt, Withdrawn: page.Withdrawn,
	}
}

// lineWriter writes one Record a line.
func lineWriter(out io.Writer, asVersions bool) func(*corpus.Page) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return func(page *corpus.Page) error {
		record := RecordOf(page)
		if asVersions {
			record.FetchedAt, record.LastSeenAt = page.CapturedAt, page.FetchedAt
		}
		return encoder.Encode(record)
	}
}
