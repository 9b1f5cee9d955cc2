package lists

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// ReadSeeds gives rows without a priority, depth or section those of defaults.
func ReadSeeds(input io.Reader, defaults frontier.Seed, within string) (seeds []frontier.Seed, report Report, err error) {
	report, err = read(input, func(r row) (err error) {
		seed := defaults
		seed.URL, err = ParseSeed(r.address())
		if err != nil {
			return err
		}
		seed.Within, err = ParseWithin(seed.URL, cmp.Or(r.cells[withinColumn], within))
		if err != nil {
			return fmt.Errorf("within: %w", err)
		}
		if err := setNumber(&seed.Priority, "priority", r.cells[priorityColumn], frontier.MaxPriority); err != nil {
			return err
		}
		if err := setNumber(&seed.MaxDepth, "depth", r.cells[depthColumn], policy.MaxDepth); err != nil {
			return err
		}
		seeds = append(seeds, seed)
		return nil
	})
	return seeds, report, err
}

// NewSeed checks a priority and an optional depth.
func NewSeed(priority int, depth *int) (frontier.Seed, error) {
	seed := frontier.Seed{Priority: priority, MaxDepth: policy.MaxDepth}
	if depth != nil {
		seed.MaxDepth = *depth
	}
	var faults policy.Faults
	policy.Between(&faults, "priority", seed.Priority, 0, frontier.MaxPriority)
	policy.Between(&faults, "depth", seed.MaxDepth, 0, policy.MaxDepth)
	return seed, errors.Join(faults...)
}

// ParseSeed reads a starting point.
func ParseSeed(typed string) (site.URL, error) {
	u, err := site.ParseAny(typed)
	switch {
	case err != nil:
		return u, err
	case len(u.String()) > policy.MaxQueuedURLBytes:
		return u, fmt.Errorf("longer than %d bytes", policy.MaxQueuedURLBytes)
	case u.Private && !strings.ContainsAny(typed, ".:"):
		return u, site.NotASite // a stray word
	}
	return u, nil
}

// ParseWithin reads the URL that a seed's links are kept under, or a path on the seed's own site. It is zero for none.
func ParseWithin(seed site.URL, typed string) (site.URL, error) {
	typed = strings.TrimSpace(typed)
	switch {
	case typed == "":
		return site.URL{}, nil
	case strings.Contains(strings.TrimRight(typed, "*"), "*"):
		return site.URL{}, site.Pattern
	case site.IsPath(typed):
		return seed.Resolve("/" + strings.TrimPrefix(typed, "/"))
	}
	return ParseSeed(typed)
}

func setNumber(number *int, name, cell string, most int) error {
	if cell == "" {
		return nil
	}
	// Spreadsheets write 3 as "3.0", "3,0" or "3E+00". "1,000" could be one or a thousand.
	cell = strings.Replace(cell, ",", ".", 1)
	parsed, err := strconv.ParseFloat(cell, 64)
	if err != nil || strings.HasSuffix(cell, ".000") || parsed != math.Trunc(parsed) || parsed < 0 || parsed > float64(most) {
		return fmt.Errorf("%s %q is not a whole number from 0 to %d", name, cell, most)
	}
	*number = int(parsed)
	return nil
}
