package lists

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store"
)

// Format is a way of writing exclusions.
type Format string

// The formats.
const (
	Text         Format = "text"
	CSV          Format = "csv"
	JSON         Format = "json"
	Squid        Format = "squid"
	Nutch        Format = "nutch"
	Heritrix     Format = "heritrix"
	StormCrawler Format = "stormcrawler"
)

// Formats lists every format.
var Formats = []Format{Text, CSV, JSON, Squid, Nutch, Heritrix, StormCrawler}

// FileName is the usual name for a file in the format.
func (f Format) FileName() string {
	return map[Format]string{
		Text: "exclusions.txt", CSV: "exclusions.csv", JSON: "exclusions.json", Squid: "squid-exclusions.txt",
		Nutch: "fast-urlfilter.txt", Heritrix: "exclusions.surts", StormCrawler: "fast.urlfilter.json",
	}[f]
}

// AllSources are those that an export can have, apart from the followed lists.
var AllSources = append(slices.Clip(exclusion.Sources), exclusion.FromDNS, exclusion.FromHold)

func isSource(source exclusion.Source) bool {
	return source.CanBeLifted() || slices.Contains(AllSources, source)
}

// SharedSources leave out takedowns and legal holds, which are no business of outsiders,
// and followed lists, since two stores that follow each other would keep an entry alive for ever.
var SharedSources = []exclusion.Source{exclusion.FromForm, exclusion.FromOwner, exclusion.FromStaff, exclusion.FromImport, exclusion.FromDNS}

// ParseSources reads values that may each be a list with commas.
func ParseSources(values []string) (sources []exclusion.Source, err error) {
	for _, value := range values {
		for name := range strings.SplitSeq(value, ",") {
			source := exclusion.Source(strings.TrimSpace(name))
			if !isSource(source) {
				return nil, fmt.Errorf("%.40q is not one of %v, list or list:NAME", name, AllSources)
			}
			sources = append(sources, source)
		}
	}
	return sources, nil
}

// Source is what is exported.
type Source struct {
	// Rows yields every exclusion in key order, as often as it is ranged over.
	Rows iter.Seq2[exclusion.Exclusion, error]
	// Reader is the uses of whoever the export is for. Exclusions that refuse none of them are left out.
	Reader usage.Set
	// Only, unless it is empty, has the sources to keep.
	Only []exclusion.Source
	// HasNarrow says that some exclusions refuse only some uses, for which CSV needs a further column.
	HasNarrow bool
}

// ExportStore writes the exclusions that a store holds now, from every source unless some are named.
func ExportStore(ctx context.Context, out io.Writer, format Format, st *store.Store, reader usage.Set, only ...exclusion.Source) (Omitted, error) {
	hasNarrow, err := st.Exclusions.HasNarrowExclusions(ctx)
	if err != nil {
		return nil, err
	}
	return Export(out, format, Source{Rows: st.Exclusions.All(ctx), Reader: reader, Only: only, HasNarrow: hasNarrow})
}

// Omitted counts by scope the rules that a format cannot hold.
type Omitted map[site.Scope]int

func (o Omitted) String() string {
	var parts []string
	for _, scope := range site.Scopes {
		if o[scope] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", o[scope], scope))
		}
	}
	return strings.Join(parts, ", ")
}

// exporter keeps the first error of its source; its buffer keeps that of the output.
type exporter struct {
	*bufio.Writer
	source  Source
	omitted Omitted
	err     error
}

// Export writes the exclusions. A rule is written exactly or not at all.
func Export(out io.Writer, format Format, source Source) (Omitted, error) {
	e := &exporter{Writer: bufio.NewWriter(out), source: source, omitted: Omitted{}}
	write, known := map[Format]func(){
		Text: e.text, CSV: e.csv, JSON: e.json, Squid: e.squid, Nutch: e.nutch, Heritrix: e.heritrix, StormCrawler: e.stormCrawler,
	}[format]
	if !known {
		return nil, fmt.Errorf("unknown format %q", format)
	}
	write()
	if e.err != nil {
		return nil, e.err
	}
	return e.omitted, e.Flush()
}

func (e *exporter) printf(format string, args ...any) { fmt.Fprintf(e, format, args...) }

// exclusions yields one for each rule and source, with all that they refuse and the first one's time.
func (e *exporter) exclusions(yield func(exclusion.Exclusion) bool) {
	var merged exclusion.Exclusion
	flush := func() bool { return merged.Site == "" || !merged.Uses.Overlaps(e.source.Reader) || yield(merged) }
	for next, err := range e.source.Rows {
		if err != nil {
			e.err = err
			return
		}
		if len(e.source.Only) > 0 && !next.Source.IsAmong(e.source.Only) {
			continue
		}
		if next.Rule != merged.Rule || next.Source != merged.Source {
			if !flush() {
				return
			}
			merged = next
		}
		merged.Uses = merged.Uses.With(next.Uses)
		if next.Since.Before(merged.Since) {
			merged.Since = next.Since
		}
	}
	flush()
}

// rules yields each rule once, whatever its sources.
func (e *exporter) rules(yield func(site.Rule) bool) {
	var last site.Rule
	for exclusion := range e.exclusions {
		if exclusion.Rule != last && !yield(exclusion.Rule) {
			return
		}
		last = exclusion.Rule
	}
}

func (e *exporter) text() {
	for rule := range e.rules {
		if rule.Scope == site.ScopeSite {
			e.printf("%s\n", rule.Site)
		} else {
			e.omitted[rule.Scope]++
		}
	}
}

// No cell can hold a quote or a line break, which are escaped in paths.
func (e *exporter) csv() {
	e.printRow("scope,target,source,since", "uses")
	for exclusion := range e.exclusions {
		target := exclusion.Target()
		if strings.ContainsAny(target[:1], "=+-@") {
			target = "'" + target // or a spreadsheet would take it for a formula
		}
		// Semicolons too, which some spreadsheets split at.
		if strings.ContainsAny(target, ",;") {
			target = `"` + target + `"`
		}
		var uses string
		if exclusion.Uses != usage.Everything {
			uses = exclusion.Uses.String()
		}
		e.printRow(fmt.Sprintf("%s,%s,%s,%s", exclusion.Scope, target, exclusion.Source, exclusion.Since.Format(time.RFC3339)), uses)
	}
}

func (e *exporter) printRow(cells, uses string) {
	if e.source.HasNarrow {
		cells += "," + uses
	}
	e.printf("%s\n", cells)
}

func (e *exporter) json() {
	type entry struct {
		Scope  site.Scope       `json:"scope"`
		Target string           `json:"target"`
		Source exclusion.Source `json:"source"`
		Since  string           `json:"since"`
		Uses   []usage.Use      `json:"uses,omitempty"`
	}
	separator := ""
	e.printf("[")
	for exclusion := range e.exclusions {
		line, _ := json.Marshal(entry{ // strings always encode
			exclusion.Scope, exclusion.Target(), exclusion.Source, exclusion.Since.Format(time.RFC3339), exclusion.Uses.Limited(),
		})
		e.printf("%s\n%s", separator, line)
		separator = ","
	}
	e.printf("\n]\n")
}
