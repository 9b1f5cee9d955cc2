package db

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// TextList is an argument for {texts $N}.
type TextList []string

// IDList is an argument for {ids $N}.
type IDList []int64

// Texts makes a TextList.
func Texts[T ~string](values []T) TextList {
	list := make(TextList, len(values))
	for i, v := range values {
		list[i] = string(v)
	}
	return list
}

// SitesOf lists the rules' sites, each once.
func SitesOf(rules []site.Rule) TextList {
	names := make(TextList, len(rules))
	for i, rule := range rules {
		names[i] = string(rule.Site)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// RuleFields reads the columns scope, site and path.
func RuleFields(r *site.Rule) Fields { return Fields{&r.Scope, &r.Site, &r.Path} }

func (c *Conn) encode(args []any) []any {
	for i, arg := range args {
		switch v := arg.(type) {
		case time.Time:
			args[i] = v.UnixMilli()
			if v.IsZero() {
				args[i] = nil
			}
		case time.Duration:
			args[i] = (v + time.Millisecond - 1).Milliseconds()
		case TextList:
			args[i] = c.Dialect.Texts(v)
		case IDList:
			args[i] = c.Dialect.IDs(v)
		}
	}
	return args
}

func decoders(dest Fields) Fields {
	for i, d := range dest {
		switch v := d.(type) {
		case *time.Time:
			dest[i] = (*instant)(v)
		case *time.Duration:
			dest[i] = (*span)(v)
		case *site.URL:
			dest[i] = (*address)(v)
		}
	}
	return dest
}

type (
	instant time.Time
	span    time.Duration
	address site.URL
)

var errNotMilliseconds = errors.New("a time column does not hold an integer")

func (t *instant) Scan(src any) error {
	if src == nil {
		*t = instant{}
		return nil
	}
	ms, ok := src.(int64)
	if !ok {
		return errNotMilliseconds
	}
	*t = instant(time.UnixMilli(ms).UTC())
	return nil
}

func (d *span) Scan(src any) error {
	ms, ok := src.(int64)
	if !ok && src != nil {
		return errNotMilliseconds
	}
	*d = span(time.Duration(ms) * time.Millisecond)
	return nil
}

// Scan leaves a URL zero if today's rules refuse it, as after an update of the suffix list.
func (u *address) Scan(src any) error {
	*u = address{}
	if text, _ := src.(string); text != "" {
		parsed, _ := site.ParseURL(text)
		*u = address(parsed)
	}
	return nil
}

// AsStored cuts a time to the millisecond that the store keeps.
func AsStored(at time.Time) time.Time { return time.UnixMilli(at.UnixMilli()).UTC() }

// Storable makes a person's text fit both engines: valid UTF-8 without NUL.
func Storable[Text ~string](text Text) Text {
	return Text(strings.ToValidUTF8(strings.ReplaceAll(string(text), "\x00", ""), "\uFFFD"))
}

// AfterPrefix bounds a range of ASCII keys that start with prefix.
func AfterPrefix(prefix string) string { return prefix + "\x7f" }
