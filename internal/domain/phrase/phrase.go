// Package phrase describes a sentence as a message ID with typed values, so
// that logic can say things without knowing the reader's language.
package phrase

import "time"

// ID names a message in the catalogues.
type ID string

// Phrase is a message with its values.
type Phrase struct {
	ID   ID
	Args []Arg
}

// New makes a phrase.
func New(id ID, args ...Arg) Phrase { return Phrase{ID: id, Args: args} }

// Kind says how a value is written out.
type Kind int

// The kinds of value.
const (
	KindText Kind = iota
	KindNumber
	KindBytes
	KindSpans
	KindDay
	KindMoment
	KindList
)

// Arg fills the placeholder of its name.
type Arg struct {
	Name   string
	Kind   Kind
	Texts  []string
	Number float64
	Spans  []time.Duration
	Time   time.Time
}

// CountName is the placeholder that also picks the plural form.
const CountName = "Count"

// Text is shown as it is.
func Text[T ~string](name string, text T) Arg {
	return Arg{Name: name, Kind: KindText, Texts: []string{string(text)}}
}

// List is several texts with the language's separator.
func List(name string, texts []string) Arg { return Arg{Name: name, Kind: KindList, Texts: texts} }

// Number is written with the language's separators.
func Number[N ~int | ~int64 | ~float64](name string, number N) Arg {
	return Arg{Name: name, Kind: KindNumber, Number: float64(number)}
}

// Count is the number that picks the plural form.
func Count[N ~int | ~int64 | ~float64](number N) Arg { return Number(CountName, number) }

// Bytes is a size.
func Bytes(name string, size int64) Arg {
	return Arg{Name: name, Kind: KindBytes, Number: float64(size)}
}

// Span is a length of time, or a list of them.
func Span[D ~int64](name string, lengths ...D) Arg {
	arg := Arg{Name: name, Kind: KindSpans}
	for _, length := range lengths {
		arg.Spans = append(arg.Spans, time.Duration(length))
	}
	return arg
}

// Day is a date, in UTC.
func Day(name string, day time.Time) Arg { return Arg{Name: name, Kind: KindDay, Time: day} }

// Moment is a date and time, in UTC.
func Moment(name string, at time.Time) Arg { return Arg{Name: name, Kind: KindMoment, Time: at} }
