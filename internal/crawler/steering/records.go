package steering

import (
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/reports"
)

// Sayer writes a sentence in a language.
type Sayer func(phrase.Phrase) string

// All joins sentences.
func (say Sayer) All(sentences []phrase.Phrase) string {
	texts := make([]string, len(sentences))
	for i, sentence := range sentences {
		texts[i] = say(sentence)
	}
	return strings.Join(texts, " ")
}

// WhyRecord is an Explanation as JSON.
type WhyRecord struct {
	URL         string    `json:"url"`
	State       State     `json:"state"`
	Explanation string    `json:"explanation"`
	Stored      bool      `json:"stored"`
	Seed        string    `json:"seed,omitempty"`
	FoundOn     string    `json:"found_on,omitempty"`
	LeadsTo     string    `json:"leads_to,omitempty"`
	Status      int       `json:"status,omitempty"`
	TriedAt     time.Time `json:"tried_at,omitzero"`
	NextVisit   time.Time `json:"next_visit,omitzero"`
}

// Record converts an explanation.
func (e *Explanation) Record(say Sayer) WhyRecord {
	record := WhyRecord{
		URL: e.URL.String(), State: e.State, Explanation: say.All(e.Sentences), Stored: e.Page != nil,
		Seed: e.Seed.String(), FoundOn: e.FoundOn.String(), NextVisit: e.NextVisit,
	}
	if e.Entry != nil {
		record.LeadsTo, record.Status, record.TriedAt = e.Entry.LeadsTo.String(), e.Entry.Status, e.Entry.TriedAt
	}
	return record
}

// StatusRecord is the state of the crawl as JSON.
type StatusRecord struct {
	Queued   int       `json:"queued"`
	Pages    int       `json:"pages"`
	Paused   bool      `json:"paused"`
	LowDisk  bool      `json:"low_disk,omitempty"`
	Seeds    int       `json:"seeds"`
	Sites    int       `json:"sites"`
	Failing  int       `json:"failing"`
	Workers  int       `json:"workers"`
	NextTurn time.Time `json:"next_turn,omitzero"`
}

// StatusRecordOf converts a status.
func StatusRecordOf(s reports.CrawlStatus) StatusRecord {
	return StatusRecord{
		Queued: s.Queued, Pages: s.Pages, Paused: s.Paused, LowDisk: s.Disk.IsLow(), Seeds: s.Seeds, Sites: s.Sites,
		Failing: s.Failing, Workers: s.Workers, NextTurn: s.NextTurn,
	}
}

// SiteRecord is a line of the list of sites as JSON.
type SiteRecord struct {
	Site     site.Site `json:"site"`
	Queued   int       `json:"queued"`
	Stored   int       `json:"stored"`
	Failing  int       `json:"failing"`
	Excluded bool      `json:"excluded"`
	Trouble  string    `json:"trouble,omitempty"`
	NextTurn time.Time `json:"next_turn,omitzero"`
}

// SiteRecordOf converts a line.
func SiteRecordOf(line reports.SiteLine, say Sayer) SiteRecord {
	return SiteRecord{
		Site: line.Site, Queued: line.Queued, Stored: line.Stored, Failing: line.Failing, Excluded: line.Excluded,
		Trouble: say.All(BriefTrouble(line.Trouble)), NextTurn: line.NextTurn,
	}
}

// SeedRecord is a seed as JSON.
type SeedRecord struct {
	URL      string `json:"url"`
	Priority int    `json:"priority"`
	// Depth is nil for a seed without a limit of its own.
	Depth   *int             `json:"depth,omitempty"`
	Within  string           `json:"within,omitempty"`
	Outcome frontier.Outcome `json:"outcome"`
	// DueAt is zero if it is due now, or never will be.
	DueAt time.Time `json:"due_at,omitzero"`
}

// SeedRecordOf converts a seed.
func SeedRecordOf(seed *frontier.SeedLine, now time.Time) SeedRecord {
	record := SeedRecord{
		URL:      seed.URL.String(),
		Priority: seed.Priority,
		Within:   seed.Within.String(),
		Outcome:  seed.Outcome,
	}
	if seed.MaxDepth < policy.MaxDepth {
		record.Depth = &seed.MaxDepth
	}
	switch {
	case seed.Excluded:
		record.Outcome = frontier.Excluded
		return record
	case seed.Cause.IsRefusal():
		record.Outcome = frontier.Refused
	case seed.Cause != "":
		record.Outcome = frontier.Failed
	case seed.Outcome == frontier.Excluded: // it has been lifted
		record.Outcome = frontier.Queued
	}
	if seed.DueAt.After(now) {
		record.DueAt = seed.DueAt
	}
	return record
}
