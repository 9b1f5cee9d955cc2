package policy

import (
	"fmt"
	"strings"
	"time"
)

// Duration is a time.Duration that is written in Go's syntax.
type Duration time.Duration

const longestDuration = 10 * 365 * Day

// Std converts to the standard type.
func (d Duration) Std() time.Duration { return time.Duration(d) }

func (d Duration) String() string {
	text := d.Std().String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed < 0 || parsed > longestDuration {
		return fmt.Errorf(`%q is not a duration from 0 to ten years, such as "500ms", "5s", "15m" or "24h"`, text)
	}
	*d = Duration(parsed)
	return nil
}
