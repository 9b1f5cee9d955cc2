// Package locales holds the message catalogues and writes phrases in the
// reader's language.
package locales

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	"golang.org/x/text/language"
)

// Catalog is the languages that a server offers. The first is its default.
type Catalog struct {
	Printers []*Printer
	// UnknownKeys names each of the operator's own messages that no page shows, with its file.
	// They are no error, so that a theme outlives a message that a later version drops.
	UnknownKeys []string
	matcher     language.Matcher
}

// Load returns the built-in catalogues with the changes in overrides, which may
// be nil. With no tags, every language found is offered, English first.
func Load(tags []string, overrides fs.FS) (*Catalog, error) {
	catalog := &Catalog{}
	bundle := builtInBundle()
	if overrides != nil {
		var err error
		bundle = bundleOf(englishFiles(), translatedFiles()) // the shared one must not change
		catalog.UnknownKeys, err = addOverrides(bundle, overrides)
		if err != nil {
			return nil, err
		}
	}
	offered, err := chooseLanguages(bundle.LanguageTags(), tags)
	if err != nil {
		return nil, err
	}
	catalog.matcher = language.NewMatcher(offered)
	for _, tag := range offered {
		catalog.Printers = append(catalog.Printers, newPrinter(bundle, tag))
	}
	return catalog, nil
}

// addOverrides adds the messages of files named like own.de.toml, each checked against its English source.
func addOverrides(bundle *i18n.Bundle, folder fs.FS) (unknownKeys []string, err error) {
	english := messagesByKey(englishFiles())
	for _, name := range catalogueNames(folder) {
		file, err := parseFile(folder, name)
		if err != nil {
			return nil, err
		}
		var known []*i18n.Message
		for _, message := range file.Messages {
			source := english[message.ID]
			if source == nil {
				unknownKeys = append(unknownKeys, fmt.Sprintf("%s (%s)", message.ID, name))
				continue
			}
			if err := checkAgainst(source, message); err != nil {
				return nil, fmt.Errorf("%s: %s: %w", name, message.ID, err)
			}
			known = append(known, message)
		}
		if err := bundle.AddMessages(file.Tag, known...); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	slices.Sort(unknownKeys)
	return unknownKeys, nil
}

func chooseLanguages(available []language.Tag, names []string) ([]language.Tag, error) {
	if len(names) == 0 {
		return available, nil
	}
	var chosen []language.Tag
	for _, name := range names {
		i := slices.IndexFunc(available, func(tag language.Tag) bool {
			return strings.EqualFold(tag.String(), name) || strings.HasPrefix(tag.String(), name+"-")
		})
		if i < 0 {
			return nil, fmt.Errorf("there is no catalogue for %q; there are %v", name, available)
		}
		chosen = append(chosen, available[i])
	}
	return chosen, nil
}

// Negotiate picks a language for an Accept-Language header.
func (c *Catalog) Negotiate(acceptLanguage string) *Printer {
	const longestHeader = 512
	if acceptLanguage == "" || len(acceptLanguage) > longestHeader {
		return c.Printers[0]
	}
	wanted, _, _ := language.ParseAcceptLanguage(acceptLanguage) // a bad header wants nothing
	_, i, confidence := c.matcher.Match(wanted...)
	if confidence > language.No {
		return c.Printers[i]
	}
	for _, tag := range wanted {
		if printer := c.Named(tag.String()); printer != nil {
			return printer
		}
	}
	return c.Printers[0]
}

// Named returns the language that a tag such as "pt-BR" stands for, or nil.
func (c *Catalog) Named(tag string) *Printer {
	base, _, _ := strings.Cut(tag, "-")
	var sameBase *Printer
	for _, printer := range c.Printers {
		if strings.EqualFold(printer.Tag, tag) {
			return printer
		}
		own, _, _ := strings.Cut(printer.Tag, "-")
		if sameBase == nil && strings.EqualFold(own, base) {
			sameBase = printer
		}
	}
	return sameBase
}
