// Package locales holds the message catalogues and writes phrases in the
// reader's language.
package locales

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/language"
)

//go:embed *.toml
var builtIn embed.FS

// An operator's own catalogue may still word these messages, which no page shows any more.
var retired = []string{"path_part", "problem_daily_limit", "staff_forbidden_title", "staff_hold_label", "staff_import_titles", "staff_release_hold"}

// Catalog is the languages that a server offers. The first is its default.
type Catalog struct {
	Printers []*Printer
	matcher  language.Matcher
}

// Load reads the built-in catalogues and then any in overrides, which may be
// nil. With no tags, every language found is offered, English first.
func Load(tags []string, overrides fs.FS) (*Catalog, error) {
	bundle := i18n.NewBundle(language.English)
	bundle.RegisterUnmarshalFunc("toml", toml.Unmarshal)
	english, err := addFiles(bundle, builtIn, nil)
	if err == nil && overrides != nil {
		_, err = addFiles(bundle, overrides, english)
	}
	if err != nil {
		return nil, err
	}
	offered := bundle.LanguageTags()
	if len(tags) > 0 {
		offered = nil
	}
	for _, name := range tags {
		i := slices.IndexFunc(bundle.LanguageTags(), func(tag language.Tag) bool {
			return strings.EqualFold(tag.String(), name) || strings.HasPrefix(tag.String(), name+"-")
		})
		if i < 0 {
			return nil, fmt.Errorf("there is no catalogue for %q; there are %v", name, bundle.LanguageTags())
		}
		offered = append(offered, bundle.LanguageTags()[i])
	}
	catalog := &Catalog{matcher: language.NewMatcher(offered)}
	for _, tag := range offered {
		catalog.Printers = append(catalog.Printers, newPrinter(bundle, tag))
	}
	return catalog, nil
}

// addFiles reads files named like public.de.toml and returns the English
// messages. Given those, it checks each message against them.
func addFiles(bundle *i18n.Bundle, files fs.FS, source map[string]*i18n.Message) (map[string]*i18n.Message, error) {
	names, err := fs.Glob(files, "*.*.toml")
	if err != nil {
		return nil, err
	}
	english := map[string]*i18n.Message{}
	for _, name := range names {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		file, err := bundle.ParseMessageFileBytes([]byte(strings.TrimPrefix(string(text), "\ufeff")), name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, message := range file.Messages {
			if file.Tag == language.English {
				english[message.ID] = message
			}
			if source == nil || slices.Contains(retired, message.ID) {
				continue
			}
			if err := checkAgainst(source[message.ID], message); err != nil {
				return nil, fmt.Errorf("%s: %s: %w", name, message.ID, err)
			}
		}
	}
	return english, nil
}

// Negotiate picks a language for an Accept-Language header.
func (c *Catalog) Negotiate(acceptLanguage string) *Printer {
	const longestHeader = 512
	if acceptLanguage == "" || len(acceptLanguage) > longestHeader {
		return c.Printers[0]
	}
	wanted, _, _ := language.ParseAcceptLanguage(acceptLanguage) // a bad header wants nothing
	if _, i, confidence := c.matcher.Match(wanted...); confidence > language.No {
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
		if own, _, _ := strings.Cut(printer.Tag, "-"); sameBase == nil && strings.EqualFold(own, base) {
			sameBase = printer
		}
	}
	return sameBase
}
