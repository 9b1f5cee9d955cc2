package store

import (
	"errors"
	"strings"
	"time"
)

// textList is an argument for {texts $N}; idList for {ids $N}.
type (
	textList []string
	idList   []int64
)

func texts[T ~string](values []T) textList {
	list := make(textList, len(values))
	for i, v := range values {
		list[i] = string(v)
	}
	return list
}

func (c *conn) encode(args []any) []any {
	for i, arg := range args {
		switch v := arg.(type) {
		case time.Time:
			if args[i] = nil; !v.IsZero() {
				args[i] = v.UnixMilli()
			}
		case time.Duration:
			args[i] = (v + time.Millisecond - 1).Milliseconds()
		case textList:
			args[i] = c.dialect.texts(v)
		case idList:
			args[i] = c.dialect.ids(v)
		}
	}
	return args
}

func decoders(dest fields) fields {
	for i, d := range dest {
		switch v := d.(type) {
		case *time.Time:
			dest[i] = (*instant)(v)
		case *time.Duration:
			dest[i] = (*span)(v)
		}
	}
	return dest
}

type (
	instant time.Time
	span    time.Duration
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

// storable makes a person's text fit both engines: valid UTF-8 without NUL.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD")
}

// afterPrefix bounds a range of ASCII keys that start with prefix.
func afterPrefix(prefix string) string { return prefix + "\x7f" }
