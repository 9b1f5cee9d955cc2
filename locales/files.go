package locales

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"
)

//go:embed *.toml
var builtIn embed.FS

// Parsing is slow, so a process does it once. English is kept apart since most commands need nothing else.
var (
	englishFiles    = sync.OnceValue(func() []*i18n.MessageFile { return parseBuiltIn(isEnglish) })
	translatedFiles = sync.OnceValue(func() []*i18n.MessageFile { return parseBuiltIn(isTranslation) })
	builtInBundle   = sync.OnceValue(func() *i18n.Bundle { return bundleOf(englishFiles(), translatedFiles()) })
)

func isEnglish(name string) bool     { return strings.HasSuffix(name, ".en.toml") }
func isTranslation(name string) bool { return !isEnglish(name) }

func parseBuiltIn(wanted func(name string) bool) (files []*i18n.MessageFile) {
	for _, name := range catalogueNames(builtIn) {
		if !wanted(name) {
			continue
		}
		file, err := parseFile(builtIn, name)
		if err != nil {
			panic(err) // the tests read every embedded file
		}
		files = append(files, file)
	}
	return files
}

func catalogueNames(folder fs.FS) []string {
	names, _ := fs.Glob(folder, "*.*.toml") // only a bad pattern fails
	return names
}

func parseFile(folder fs.FS, name string) (*i18n.MessageFile, error) {
	text, err := fs.ReadFile(folder, name)
	if err != nil {
		return nil, err
	}
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text) // it replaces what it cannot read
	file, err := i18n.ParseMessageFileBytes(text, name, map[string]i18n.UnmarshalFunc{"toml": toml.Unmarshal})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return file, nil
}

func bundleOf(builtInFiles ...[]*i18n.MessageFile) *i18n.Bundle {
	bundle := i18n.NewBundle(language.English)
	for _, file := range slices.Concat(builtInFiles...) {
		bundle.MustAddMessages(file.Tag, file.Messages...)
	}
	return bundle
}

func messagesByKey(files []*i18n.MessageFile) map[string]*i18n.Message {
	messages := map[string]*i18n.Message{}
	for _, file := range files {
		for _, message := range file.Messages {
			messages[message.ID] = message
		}
	}
	return messages
}
