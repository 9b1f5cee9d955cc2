// Package templates holds the templ components of the public pages, and the
// pieces that the console shares with them.
package templates

//go:generate go tool templ generate -log-level warn

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/locales"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// Frame is what all pages of a server have in common.
type Frame struct {
	Catalog *locales.Catalog
	// URL is the bot page's address, and Base the path in it.
	URL, Base string
	// Style and Logo are paths below Base.
	Style, Logo string
	// DarkLogo is empty unless the operator has a logo for dark pages.
	DarkLogo string
	// Score is the operator's name for a site's score.
	Score       string
	Submissions bool
	// Tunnels says that outside crawlers use the proxy, which cannot see paths inside HTTPS.
	Tunnels bool
	// LeavesTraces says that deleted text can linger in the store's files.
	LeavesTraces bool
}

// View is one request's language and place.
type View struct {
	*Frame
	*locales.Printer
	Policy *policies.Published
	// Prefix is "/LANG" if the request named its language, else empty.
	Prefix string
	// Here is the page's path. With Query, it shows the page in another language.
	Here, Query string
	// Posted is the encoded form that has to be sent along for that, if any.
	Posted string
	// PostedIsLarge says that the main form could pass its limit if it carried Posted as well.
	PostedIsLarge bool
	// Refusal goes along too. It says why a form without mistakes was refused, which may be known only after the view is made.
	Refusal *string
	// Draft is what was in the main form when the language was changed.
	Draft url.Values
	// Ticket tells this visit's opt-outs from those of others. Undo is a right that the visitor is known to hold.
	Ticket, Undo secret.Token
	Now          time.Time
	// AfterForm is true of a page that a button led to. Its own buttons wait for a double click to end.
	AfterForm bool
	// EarlierCopies says that the store holds more than today's policy would have kept.
	EarlierCopies bool
	// HasPages says that the store holds pages, which may be from before the operator's own crawler.
	HasPages bool
	// WasAsked says that a crawler has asked, at some time, whether it may fetch.
	WasAsked bool
	// everyBot is the published policy, while Policy is that of one bot alone.
	everyBot *policies.Published
}

// As returns the view for what is said of one of the policy's bots.
func (v View) As(bot policy.Policy) View {
	v.everyBot = v.Whole()
	v.Policy = &policies.Published{Policy: bot, Version: v.Policy.Version, At: v.Policy.At}
	return v
}

// StoresPages is false where there is no stored page to speak of, and none to come.
func (v View) StoresPages() bool { return v.Whole().HasQueue() || v.HasPages }

// Whole is the policy of every bot, also in a view of one.
func (v View) Whole() *policies.Published { return cmp.Or(v.everyBot, v.Policy) }

// eachBot returns a view for each bot, the first bot's first.
func (v View) eachBot() (views []View) {
	for _, bot := range v.Whole().Each() {
		views = append(views, v.As(bot))
	}
	return views
}

// PageName is what the pages go by: the bot's name, or the operator's where there are several bots.
func (v View) PageName() string {
	whole := v.Whole()
	if whole.HasSeveral() {
		return cmp.Or(whole.Bot.Operator, whole.Bot.Name)
	}
	return whole.Bot.Name
}

// Link returns the address of a public path in the view's language.
func (v View) Link(path string) templ.SafeURL { return templ.SafeURL(v.Base + v.Prefix + path) }

// PublicLink is Link in full, for what the console shows too. That may be at another address.
func (v View) PublicLink(path string) templ.SafeURL { return templ.SafeURL(v.URL + v.Prefix + path) }

// BotName fills {{.Name}}.
func (v View) BotName() phrase.Arg { return phrase.Text("Name", v.Policy.Bot.Name) }

// Moment writes a date and time.
func (v View) Moment(at time.Time) string { return v.Value(phrase.Moment("", at)) }

// Number writes a count.
func (v View) Number(count int) string { return v.Value(phrase.Number("", count)) }

// Named writes the message for one value of an enumeration, such as "use_search".
func Named[Value ~string](v View, kind string, value Value, args ...phrase.Arg) string {
	return v.T(phrase.ID(kind+"_"+string(value)), args...)
}

// Direction is the value of the dir attribute.
func (v View) Direction() string {
	if v.RightToLeft {
		return "rtl"
	}
	return "ltr"
}

// Title is the text of the browser's tab. Without JavaScript to move the focus,
// it is how a screen reader first learns of mistakes in a form.
func (v View) Title(page string, form Form) string {
	if len(form.Faults) > 0 {
		return v.T("format_title_error", phrase.Text("Page", page), phrase.Text("Name", v.PageName()))
	}
	return v.T("format_title", phrase.Text("Page", page), phrase.Text("Name", v.PageName()))
}

// ownWords picks the operator's text for the view's language, else the nearest there is.
func (v View) ownWords(words policy.Words) (tag, text string) {
	base, _, _ := strings.Cut(v.Tag, "-")
	written := slices.Sorted(maps.Keys(words))
	regional := slices.DeleteFunc(slices.Clone(written), func(tag string) bool { return !strings.HasPrefix(tag, base+"-") })
	for _, tag := range slices.Concat([]string{v.Tag, base}, regional, []string{v.Catalog.Printers[0].Tag, "en"}, written) {
		if strings.TrimSpace(words[tag]) != "" {
			return tag, words[tag]
		}
	}
	return "", ""
}

func (v View) hasOwnWords(words policy.Words) bool {
	_, text := v.ownWords(words)
	return text != ""
}

// Spell returns the text of each item.
func Spell[Item any](items []Item, spell func(Item) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return texts
}
