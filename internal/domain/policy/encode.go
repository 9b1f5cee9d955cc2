package policy

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
)

// Encode writes the shared values. Equal policies give equal text.
func (p Policy) Encode() string {
	p.Crawl.Workers = 0
	for _, words := range []*Words{&p.Bot.Purpose, &p.Bot.Practices, &p.Bot.Credits} {
		*words = words.written()
	}
	p.Bots = slices.Clone(p.Bots)
	for i, other := range p.Bots {
		p.Bots[i].Purpose = other.Purpose.written()
	}
	text, err := toml.Marshal(p)
	if err != nil {
		panic(fmt.Sprintf("policy has a field that TOML cannot hold: %v", err))
	}
	return string(text)
}

// Decode reads what Encode wrote. Keys added since then take their defaults.
func Decode(text string) (Policy, error) {
	p := Default()
	if err := toml.Unmarshal([]byte(text), &p); err != nil {
		return p, fmt.Errorf("published policy: %w", err)
	}
	return p, nil
}

// Differences lists the configuration keys in which two policies differ.
func (p Policy) Differences(other Policy) []string {
	var keys []string
	ours := p.Encode()
	for table, theirs := range reflect.ValueOf(other).Fields() {
		if theirs.Kind() != reflect.Struct {
			continue
		}
		for key, value := range theirs.Fields() {
			changed := p
			reflect.ValueOf(&changed).Elem().FieldByName(table.Name).FieldByName(key.Name).Set(value)
			if name, _, _ := strings.Cut(key.Tag.Get("toml"), ","); changed.Encode() != ours {
				keys = append(keys, table.Tag.Get("toml")+"."+name)
			}
		}
	}
	p.Bots = other.Bots
	if p.Encode() != ours {
		keys = append(keys, "bots")
	}
	return keys
}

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
