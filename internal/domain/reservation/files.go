package reservation

import (
	"bytes"
	"cmp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/doorstep-bot/doorstep/internal/domain/robots"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// MaxBytes is how much of any file is read.
const MaxBytes = robots.MaxBytes

// Kind is a sort of file in which a site speaks. The values are stored.
type Kind string

// The kinds of file.
const (
	Robots  Kind = "robots.txt"
	TDMRep  Kind = "tdmrep.json"
	AITxt   Kind = "ai.txt"
	Licence Kind = "rsl"
)

// Wanted names one of an origin's files.
type Wanted struct {
	Kind Kind
	// URL is set only for a licence. It may be relative to the origin, or on another site.
	URL string
}

// String is the file's name, or a licence's URL.
func (w Wanted) String() string { return cmp.Or(w.URL, string(w.Kind)) }

// At returns the file's address, given any URL of the origin.
func (w Wanted) At(origin site.URL) (site.URL, error) {
	switch w.Kind {
	case Licence:
		return origin.At("/").Resolve(w.URL)
	case TDMRep:
		return origin.At("/.well-known/tdmrep.json"), nil
	default:
		return origin.At("/" + string(w.Kind)), nil
	}
}

// Copy is a file as it was read. An empty Body means that the site has no such file.
type Copy struct {
	Kind Kind
	// URL is that of the Wanted which it answers.
	URL  string
	Body []byte
}

// Readable is false for a damaged tdmrep.json, which is no consent. A damaged licence needs no such care: it refuses.
func Readable(c Copy) bool {
	if c.Kind != TDMRep {
		return true
	}
	_, readable := parseTDMRep(c.Body)
	return readable
}

// textOf returns as much of a file as is read, in UTF-8 if it has a byte-order mark.
func textOf(body []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), body[:min(len(body), MaxBytes)])
	return text
}

// isWebPage knows the page with which many sites answer any address.
func isWebPage(text []byte) bool {
	start := bytes.ToLower(bytes.TrimSpace(text[:min(len(text), 1024)]))
	return bytes.HasPrefix(start, []byte("<")) || bytes.Contains(start, []byte("<html")) || bytes.Contains(start, []byte("<!doctype html"))
}

// Files is what one origin's files say. It is safe for concurrent use.
type Files struct {
	robots, aiTxt *robots.File
	tdmRep        tdmRep
	// licences is by URL.
	licences map[string]*licence
}

var emptyFile = robots.Parse(nil)

// Parse reads the copies that are held of one origin's files.
func Parse(copies []Copy) *Files {
	files := &Files{robots: emptyFile, aiTxt: emptyFile}
	for _, c := range copies {
		switch {
		case c.Kind == Licence:
			if files.licences == nil {
				files.licences = map[string]*licence{}
			}
			files.licences[c.URL] = parseLicence(c.Body)
		case len(c.Body) == 0:
		case c.Kind == Robots:
			files.robots = robots.ParseQuietly(c.Body)
		case c.Kind == TDMRep:
			files.tdmRep, _ = parseTDMRep(c.Body)
		case c.Kind == AITxt && !isWebPage(textOf(c.Body)):
			files.aiTxt = robots.ParseAITxt(c.Body)
		}
	}
	return files
}

// Robots returns the robots.txt, for its delays and sitemaps. It is empty if none is held.
func (f *Files) Robots() *robots.File { return f.robots }

// Needs lists the files that a reader must have tried, robots.txt first. The list can grow once that is
// held, since it names the licences. It has any held file that refuses the reader, so that a withdrawal is seen.
func (f *Files) Needs(r Reader) []Wanted {
	needs := []Wanted{{Kind: Robots}}
	if r.Mines() {
		needs = append(needs, Wanted{Kind: TDMRep})
	}
	if r.Uses.Overlaps(training) || anyRefuses(f.aiTxtClauses(r)) {
		needs = append(needs, Wanted{Kind: AITxt})
	}
	return append(needs, f.neededOf(r, f.namedByRobots(r, nil))...)
}

// NeedsFor lists the licences that the page at u names, if the reader must have tried them.
func (f *Files) NeedsFor(r Reader, u site.URL, page Page) []Wanted {
	return f.neededOf(r, page.namedLicences(u))
}
