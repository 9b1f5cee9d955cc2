package api

import (
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/robots"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// borrowerOf is nil where a call asks for the built-in crawler's pages as they are: with its token or one of no bot, and no use.
func (s *server) borrowerOf(c call) (*corpus.Borrower, error) {
	isOtherBot := c.token.Bot != "" && !slices.Contains(s.Policy().Bot.Names(), c.token.Bot)
	if !isOtherBot && !c.namesUse() {
		return nil, nil
	}
	uses, err := s.readerOf(c)
	borrower := &corpus.Borrower{Uses: uses}
	if isOtherBot {
		borrower.Name = c.token.Bot
		borrower.ReadRobots = robotsReader([]string{c.token.Bot}, uses.List())
	}
	return borrower, err
}

func robotsReader(names []string, uses []usage.Use) func([]byte) func(site.URL) bool {
	return func(body []byte) func(site.URL) bool {
		file := robots.Parse(body)
		return func(u site.URL) bool {
			return file.Check(names, u.Target).Allowed && !file.Usage(names, u.Target).RefusesAny(uses)
		}
	}
}

// warningFor says what could not be checked for a borrower, if anything.
func (s *server) warningFor(c call, borrower *corpus.Borrower) string {
	if borrower == nil {
		return ""
	}
	var warnings []string
	if !s.Policy().Bot.Mines() && slices.ContainsFunc(borrower.Uses.List(), usage.Use.IsMining) {
		warnings = append(warnings, "these pages were not checked against tdmrep.json, which is read only while bot.uses has ai-use, train-ai or research")
	}
	if borrower.Name != "" && s.hasUnreadPages(c) {
		warnings = append(warnings, "pages that an older release stored are left out until they are fetched again, which doorstep recrawl brings forward")
	}
	return strings.Join(warnings, "; ")
}

func (s *server) hasUnreadPages(c call) bool {
	found, _ := s.Store.Pages.HasUnread(c.ctx) // a store that fails here fails the call's own reading too
	return found
}
