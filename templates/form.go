package templates

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/doorstep-bot/doorstep/internal/domain/intent"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// Form is what a person typed, with what is wrong with it.
type Form struct {
	Values url.Values
	Faults []Fault
	// Doubts are shown under their fields, answered or not.
	Doubts []Doubt
}

// Fault is one mistake. Code and Input are what JSON answers carry; Field is
// empty when the trouble is not the person's.
type Fault struct {
	Field   string        `json:"-"`
	Input   string        `json:"input"`
	Code    string        `json:"code"`
	Message phrase.Phrase `json:"-"`
	// Meant lists what a doubtful address may stand for.
	Meant []string `json:"meant,omitempty"`
	// BulkURL is where to send what is too much for the opt-out form.
	BulkURL string `json:"bulk_url,omitempty"`
	// WayOut may be zero.
	WayOut WayOut `json:"-"`
}

// WayOut links to a public page that can do what a form cannot.
type WayOut struct {
	Path  string
	Label phrase.ID
}

// Refuse adds a fault.
func (f *Form) Refuse(field string, id phrase.ID, args ...phrase.Arg) {
	f.RefuseAs(strings.TrimPrefix(string(id), "problem_"), field, phrase.New(id, args...))
}

// RefuseAs adds a fault whose code in JSON is not its message's name.
func (f *Form) RefuseAs(code, field string, message phrase.Phrase) {
	f.Faults = append(f.Faults, Fault{Field: field, Code: code, Message: message})
}

// RefuseAddress adds the fault for an address that did not parse.
func (f *Form) RefuseAddress(field, typed string, err error) {
	f.Faults = append(f.Faults, Fault{
		Field:   field,
		Input:   typed,
		Code:    string(site.ProblemOf(err)),
		Message: AddressProblem(typed, err),
	})
}

// AddressProblem says what is wrong with an address and how to put it right.
func AddressProblem(typed string, err error) phrase.Phrase {
	typed = shortened(typed)
	problem := site.ProblemOf(err)
	if problem == site.TooMany {
		return phrase.New("problem_too_many", phrase.Count(site.MaxPerSubmission))
	}
	if own := intent.SiteAtEnding(typed); own != "" {
		return phrase.New("problem_ending", phrase.Text("Input", typed), phrase.Text("Site", own.Unicode()))
	}
	return phrase.New(phrase.ID("problem_"+string(problem)), phrase.Text("Input", typed))
}

// shortened cuts what was typed down to a quote.
func shortened(typed string) string {
	const longestQuote = 80
	if quoted := []rune(typed); len(quoted) > longestQuote {
		return string(quoted[:longestQuote]) + "…"
	}
	return typed
}

// OK reports whether nothing is wrong so far.
func (f *Form) OK() bool { return len(f.Faults) == 0 }

// SumUp shows one message for all of a field's faults. JSON answers still list each.
func (f *Form) SumUp(field string, message phrase.Phrase) {
	for i := range f.Faults {
		if f.Faults[i].Field == field {
			f.Faults[i].Message, message = message, phrase.Phrase{}
		}
	}
}

func (f Form) shown() []Fault {
	return slices.DeleteFunc(slices.Clone(f.Faults), func(fault Fault) bool { return fault.Message.ID == "" })
}

func (f Form) faultsOf(field string) (messages []phrase.Phrase) {
	for _, fault := range f.shown() {
		if fault.Field == field {
			messages = append(messages, fault.Message)
		}
	}
	return messages
}

// Field describes one control of a form.
type Field struct {
	Name, Label, Hint string
	// ID tells apart fields of the same name on one page.
	ID string
	// Type is the input's type; "address" is text laid out for a URL.
	Type       string
	Rows       int
	Options    []Option
	Attributes templ.Attributes
}

// Option is one choice in a list.
type Option struct{ Value, Label string }

// Options lists an enumeration's values with their messages.
func Options[Value ~string](v View, kind string, values []Value) []Option {
	options := make([]Option, len(values))
	for i, value := range values {
		options[i] = Option{Value: string(value), Label: Named(v, kind, value)}
	}
	return options
}

// PlainOptions lists values that are their own labels.
func PlainOptions[Value ~string](values []Value) (options []Option) {
	for _, value := range values {
		options = append(options, Option{Value: string(value), Label: string(value)})
	}
	return options
}

func (f Field) id() string { return cmp.Or(f.ID, f.Name) }

func (f Field) attributes(form Form) templ.Attributes {
	attributes := templ.Attributes{"id": f.id(), "name": f.Name}
	var describedBy []string
	if f.Hint != "" {
		describedBy = append(describedBy, f.id()+"-hint")
	}
	if len(form.faultsOf(f.Name)) > 0 {
		describedBy, attributes["aria-invalid"] = append(describedBy, f.id()+"-fault"), "true"
	}
	if describedBy != nil {
		attributes["aria-describedby"] = strings.Join(describedBy, " ")
	}
	if f.Type == "address" {
		maps.Copy(attributes, templ.Attributes{"dir": "ltr", "inputmode": "url", "autocapitalize": "none", "spellcheck": "false"})
	}
	maps.Copy(attributes, f.Attributes)
	return attributes
}

func (f Field) inputType() string {
	if f.Type == "" || f.Type == "address" {
		return "text"
	}
	return f.Type
}

// A one-line field would run the lines together.
var onOneLine = strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ")

func (f Field) value(form Form) string {
	if f.Type == "password" {
		return ""
	}
	return onOneLine.Replace(strings.Join(form.Values[f.Name], " "))
}
