package locales

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
)

// Missing starts what is shown for a message that no catalogue has.
const Missing = "⟦"

const isolateStart, isolateEnd = "\u2068", "\u2069"

// Printer writes phrases in one language.
type Printer struct {
	Tag         string
	Name        string // the language's name for itself
	RightToLeft bool
	localizer   *i18n.Localizer
	numbers     *message.Printer
}

func newPrinter(bundle *i18n.Bundle, tag language.Tag) *Printer {
	script, _ := tag.Script()
	// Western digits, to match the addresses and robots.txt lines around them.
	latin, _ := tag.SetTypeForKey("nu", "latn")
	p := &Printer{
		Tag: tag.String(), localizer: i18n.NewLocalizer(bundle, tag.String()), numbers: message.NewPrinter(latin),
		RightToLeft: slices.Contains([]string{"Arab", "Hebr", "Thaa", "Syrc", "Nkoo"}, script.String()),
	}
	p.Name = p.T("language_name")
	return p
}

// Say writes a phrase.
func (p *Printer) Say(sentence phrase.Phrase) string { return p.T(sentence.ID, sentence.Args...) }

// T writes a message with its values, in English if this language lacks it.
func (p *Printer) T(id phrase.ID, args ...phrase.Arg) string {
	// go-i18n returns its fallback text together with the error.
	text, _ := p.localize(id, args)
	if text == "" || strings.Contains(text, "<no value>") && !slices.ContainsFunc(args, hasNoValueText) {
		return Missing + string(id) + "⟧"
	}
	return withOneFullStop(text, args)
}

// withOneFullStop lets a value such as "Verein e.V." end its sentence by itself.
func withOneFullStop(text string, args []phrase.Arg) string {
	for _, arg := range args {
		if len(arg.Texts) != 1 || !strings.HasSuffix(arg.Texts[0], ".") {
			continue
		}
		for _, value := range []string{arg.Texts[0], arg.Texts[0] + isolateEnd} {
			text = strings.ReplaceAll(text, value+".", value)
		}
	}
	return text
}

func hasNoValueText(arg phrase.Arg) bool {
	return strings.Contains(strings.Join(arg.Texts, ""), "<no value>")
}

func (p *Printer) localize(id phrase.ID, args []phrase.Arg) (string, error) {
	values := make(map[string]string, len(args))
	request := &i18n.LocalizeConfig{MessageID: string(id), TemplateData: values}
	for _, arg := range args {
		values[arg.Name] = p.Value(arg)
		if arg.Name == phrase.CountName {
			request.PluralCount = strconv.FormatFloat(arg.Number, 'f', -1, 64)
		}
	}
	return p.localizer.Localize(request)
}

// Value writes one value by itself.
func (p *Printer) Value(arg phrase.Arg) string {
	var items []string
	switch arg.Kind {
	case phrase.KindNumber:
		return p.numbers.Sprint(number.Decimal(arg.Number, number.MaxFractionDigits(3)))
	case phrase.KindBytes:
		return p.size(int64(arg.Number))
	case phrase.KindDay:
		return p.day(arg.Time.UTC())
	case phrase.KindMoment:
		return p.T("format_moment", phrase.Day("Date", arg.Time), phrase.Text("Time", arg.Time.UTC().Format("15:04")))
	case phrase.KindSpans:
		for _, length := range arg.Spans {
			items = append(items, p.span(length))
		}
	case phrase.KindText, phrase.KindList:
		for _, text := range arg.Texts {
			items = append(items, p.isolate(text))
		}
	}
	if len(items) == 1 {
		return items[0]
	}
	return strings.Join(items, p.T("format_list_separator"))
}

// isolate keeps an address from being reordered by the sentence around it.
func (p *Printer) isolate(text string) string {
	if !p.RightToLeft {
		return text
	}
	return isolateStart + text + isolateEnd
}

func (p *Printer) day(at time.Time) string {
	return p.T("format_date", phrase.Text("Day", strconv.Itoa(at.Day())), phrase.Text("Year", strconv.Itoa(at.Year())),
		phrase.Text("Month", p.T(phrase.ID(fmt.Sprint("month_", int(at.Month()))))))
}

// span uses the largest unit that is exact, since a promise is not rounded.
func (p *Printer) span(length time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case length > day && length%day == 0:
		return p.T("unit_days", phrase.Count(length/day))
	case length > 0 && length%time.Hour == 0:
		return p.T("unit_hours", phrase.Count(length/time.Hour))
	case length > 0 && length%time.Minute == 0:
		return p.T("unit_minutes", phrase.Count(length/time.Minute))
	}
	return p.T("unit_seconds", phrase.Count(length.Seconds()))
}

func (p *Printer) size(bytes int64) string {
	for _, unit := range []struct {
		id   phrase.ID
		size int64
	}{{"unit_mib", 1 << 20}, {"unit_mb", 1e6}, {"unit_kib", 1 << 10}} {
		if bytes > 0 && bytes%unit.size == 0 {
			return p.T(unit.id, phrase.Number("Number", bytes/unit.size))
		}
	}
	return p.T("unit_bytes", phrase.Count(bytes))
}

var english = sync.OnceValue(func() *Printer { return newPrinter(bundleOf(englishFiles()), language.English) })

// English writes a phrase in the built-in English, for the command line and the API.
func English(sentence phrase.Phrase) string { return english().Say(sentence) }
