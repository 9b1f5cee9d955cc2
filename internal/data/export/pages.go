// Package export writes what is stored for readers outside Doorstep: pages as JSON Lines or WARC,
// a site's timeline, the audit log, the transparency report and signed statements.
package export

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/pages"
)

// Format is a way to write pages, and the ending of a file's name.
type Format string

// The formats.
const (
	JSONLines  Format = "jsonl"
	WARC       Format = "warc"
	PackedWARC Format = "warc.gz"
)

// Formats lists every format.
var Formats = []Format{JSONLines, WARC, PackedWARC}

// ErrBadSince is for what ParseSince cannot read.
var ErrBadSince = errors.New("must be a date such as 2030-01-31, a time such as 2030-01-31T12:00:00Z, or an age such as 24h or 7d")

// ParseSince reads the start of a period. It is zero for an empty text.
func ParseSince(typed string, now time.Time) (time.Time, error) {
	if days, err := strconv.ParseUint(strings.TrimSuffix(typed, "d"), 10, 16); err == nil && strings.HasSuffix(typed, "d") {
		return now.AddDate(0, 0, -int(days)), nil
	}
	if age, err := time.ParseDuration(typed); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	if at, err := time.Parse(time.RFC3339, typed); err == nil {
		return at, nil // with its fraction of a second
	}
	at, ok := dates.Parse(typed)
	if !ok && typed != "" {
		return at, ErrBadSince
	}
	return at, nil
}

// Exported counts the pages that were written, and those marked noarchive, which WARC leaves out.
type Exported struct{ Written, Withheld int }

// Pages writes the selected pages.
func Pages(ctx context.Context, out io.Writer, format Format, st *store.Store, wanted pages.Selection) (count Exported, err error) {
	buffered := bufio.NewWriter(out)
	write := lineWriter(buffered, wanted.AllVersions)
	if format != JSONLines {
		warc := warcWriter{out: buffered}
		if format == PackedWARC {
			warc.packer = gzip.NewWriter(buffered)
		}
		if err := warc.begin(st.Now()); err != nil {
			return count, err
		}
		write = warc.page
	}
	for page, err := range st.Pages.Select(ctx, wanted) {
		if err != nil {
			return count, err
		}
		if page.NoArchive && format != JSONLines {
			count.Withheld++
			continue
		}
		count.Written++
		if err := write(&page); err != nil {
			return count, err
		}
	}
	return count, buffered.Flush()
}
