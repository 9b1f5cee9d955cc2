package reservation

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/robots"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

const (
	maxPolicyURLBytes = 2048
	maxLocationBytes  = 4096
	// maxEntries bounds the work of a check, in tdmrep.json and in a licence.
	maxEntries = 10_000
	maxNesting = 16
)

// tdmRep is the rules of a tdmrep.json. The first that matches counts.
type tdmRep []tdmRule

type tdmRule struct {
	location robots.Pattern
	// answer is to mining, so a reservation is No.
	answer usage.Answer
	policy string
	line   robots.Line
}

func (t tdmRep) ruleFor(target string) *tdmRule {
	for i := range t {
		rule := &t[i]
		if rule.answer == usage.No && rule.location.Catches(target) || rule.answer == usage.Yes && rule.location.Matches(target) {
			return rule
		}
	}
	return nil
}

// checkTDMRep lets the page's own word, whichever it is, override the file.
func (f *Files) checkTDMRep(r Reader, target string, page *Page) Verdict {
	if !r.Mines() || page.tdm.answer == usage.Yes {
		return Verdict{}
	}
	if rule := f.tdmRep.ruleFor(target); rule != nil && rule.answer == usage.No {
		return Verdict{Signal: ByTDMRep, File: Wanted{Kind: TDMRep}, Line: rule.line}
	}
	if page.tdm.answer == usage.No {
		return Verdict{Signal: ByTDMRep, Line: page.tdm.line}
	}
	return Verdict{}
}

var (
	mentionsReservation = regexp.MustCompile(`(?i)tdm.?reservation`)
	plainReservation    = regexp.MustCompile(`(?i)tdm.?reservation[^\w,}]{1,16}(?:1|true|yes)\b`)
)

// parseTDMRep reads each rule by itself, so that a malformed one costs no other. An answer that
// is plainly something else, such as a site's page for any address, has no rules and is readable.
func parseTDMRep(body []byte) (rules tdmRep, readable bool) {
	text := textOf(body)
	if len(text) == 0 || isWebPage(text) {
		return nil, true
	}
	if json.Valid(text) {
		reader := tdmReader{text: text, decoder: json.NewDecoder(bytes.NewReader(text))}
		reader.decoder.UseNumber()
		reader.value("", 0)
		rules = slices.Concat(reader.rules, reader.fallback)
	}
	if len(rules) > 0 {
		return rules, true
	}
	// Where the file is damaged, there is no telling which paths it meant.
	if at := plainReservation.FindIndex(text); at != nil {
		line := robots.Line{Number: 1 + bytes.Count(text[:at[0]], []byte("\n")), Text: string(text[at[0]:at[1]])}
		return tdmRep{{location: robots.NewPattern("/"), answer: usage.No, line: line}}, true
	}
	start := bytes.TrimSpace(text)
	isDamaged := !json.Valid(text) && (bytes.HasPrefix(start, []byte("[")) || bytes.HasPrefix(start, []byte("{")))
	return nil, !isDamaged && !mentionsReservation.Match(text)
}

// tdmReader finds the rules at any depth of valid JSON. It goes by tokens, to see a key that is written twice.
type tdmReader struct {
	text    []byte
	decoder *json.Decoder
	rules   tdmRep
	// fallback has a 0 without a location, which must not hide the reservations after it.
	fallback tdmRep
	// newlines is how many there are in the first counted bytes.
	newlines, counted int
}

// value reads the value of a key, and returns the plain values that it is or lists.
func (r *tdmReader) value(key string, depth int) (plain []string) {
	if depth > maxNesting {
		_ = r.decoder.Decode(new(json.RawMessage))
		return nil
	}
	switch token, _ := r.decoder.Token(); token {
	case nil:
		return nil
	case json.Delim('{'):
		r.object(key, depth)
	case json.Delim('['):
		for r.decoder.More() {
			plain = append(plain, r.value(key, depth+1)...)
		}
	default:
		return []string{fmt.Sprint(token)}
	}
	_, _ = r.decoder.Token() // the closing bracket
	return plain
}

var keyNoise = strings.NewReplacer("-", "", "_", "", ":", "", " ", "", "tdm", "")

// object takes anything but a clear 0 for a reservation.
func (r *tdmReader) object(outerKey string, depth int) {
	start := int(r.decoder.InputOffset()) - len("{")
	r.newlines, r.counted = r.newlines+bytes.Count(r.text[r.counted:start], []byte("\n")), start
	rule := tdmRule{line: robots.Line{Number: r.newlines + 1}}
	var locations []string
	isRule := false
	for r.decoder.More() {
		token, _ := r.decoder.Token()
		key := fmt.Sprint(token)
		values := r.value(key, depth+1)
		switch name := keyNoise.Replace(strings.ToLower(key)); {
		case name == "reservation", usage.FieldNamed(key) == usage.TDMReservation && len(values) > 0:
			isOpen := len(values) == 1 && slices.Contains([]string{"0", "0.0", "false"}, strings.TrimSpace(values[0]))
			isRule, rule.answer = true, cmp.Or(rule.answer, usage.Yes)
			if !isOpen {
				rule.answer = usage.No
			}
		case name == "policy" && len(values) == 1 && values[0] != "":
			rule.policy = policyURL(values[0])
			isRule = isRule || usage.FieldNamed(key) == usage.TDMPolicy
		case name == "location", name == "locations", name == "path", name == "paths":
			locations = append(locations, slices.DeleteFunc(values, func(value string) bool { return value == "" })...)
			isRule = isRule || name == "location" && outerKey == "" && len(locations) > 0
		}
	}
	if !isRule {
		return
	}
	if len(locations) == 0 && strings.HasPrefix(outerKey, "/") && len(outerKey) <= maxLocationBytes {
		locations = []string{outerKey}
	}
	rule.answer = cmp.Or(rule.answer, usage.No)
	rule.line.Text = oneLine(r.text[start:r.decoder.InputOffset()], "}")
	r.add(rule, locations)
}

func (r *tdmReader) add(rule tdmRule, locations []string) {
	if len(r.rules) > maxEntries {
		return
	}
	if len(r.rules)+len(locations) >= maxEntries {
		// What is not read may have been reserved.
		r.rules = append(r.rules, tdmRule{location: robots.NewPattern("/"), answer: usage.No, line: rule.line})
		return
	}
	for _, location := range locations {
		location = strings.TrimSpace(location)
		if rule.answer == usage.No && lacksScheme(location) {
			location = "https://" + location
		}
		rule.location = robots.NewPattern(robots.PathOf(location))
		r.rules = append(r.rules, rule)
	}
	rule.location = robots.NewPattern("/")
	switch {
	case len(locations) > 0:
	case rule.answer == usage.Yes:
		r.fallback = tdmRep{rule}
	default:
		r.rules = append(r.rules, rule)
	}
}

// lacksScheme is true of "example.com/a", and not of "a/b" or "a.html".
func lacksScheme(location string) bool {
	return location != "" && !strings.HasPrefix(location, "*") && !strings.Contains(location, ":") && !site.IsPath(location)
}

func policyURL(written string) string {
	if len(written) > maxPolicyURLBytes {
		return ""
	}
	return strings.TrimSpace(written)
}

// oneLine quotes the start of some markup.
func oneLine(text []byte, end string) string {
	const most = 1000
	words := strings.Fields(string(text[:min(len(text), most)]))
	return robots.Line{Text: strings.Join(words, " ") + end}.Quoted().Text
}
