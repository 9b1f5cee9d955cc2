package dataset

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/doorstep-bot/doorstep/internal/data/lists"
	"github.com/doorstep-bot/doorstep/internal/domain/blocklist"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/statement"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store"
)

// NoPosition is that of a list which does not say when it was made.
const NoPosition = -1

// Basis names the exclusions that a run judges by.
type Basis struct {
	Uses usage.Set
	// Position is in the change feed, and Mark names the change there.
	Position int64
	Mark     string
	// ListHash is set for a list without a position.
	ListHash string
}

// Exclusions are the rules of a basis.
type Exclusions struct {
	Basis
	*blocklist.List
}

// FromStore returns the exclusions at a position of the change feed.
func FromStore(ctx context.Context, st *store.Store, position int64, uses usage.Set) (Exclusions, error) {
	mark, err := st.Exclusions.Label(ctx, position)
	if err != nil {
		return Exclusions{}, err
	}
	list, err := st.Exclusions.Snapshot(ctx, position, uses)
	return Exclusions{Basis{Uses: uses, Position: position, Mark: mark}, list}, err
}

func (b Basis) describe(text *statement.Text) {
	text.Field("use", b.Uses.InWords())
	if b.Position == NoPosition {
		text.Field("feed position", "unknown")
	} else {
		text.Field("feed position", strconv.FormatInt(b.Position, 10))
	}
	text.Field("last change", b.Mark)
	text.Field("list sha256", b.ListHash)
}

func parseBasis(text string) (b Basis, err error) {
	b = Basis{Position: NoPosition, Mark: statement.Value(text, "last change"), ListHash: statement.Value(text, "list sha256")}
	if use := statement.Value(text, "use"); use != usage.AllInWords {
		b.Uses, err = usage.ParseSet(use)
		if err != nil || use == "" {
			return b, errors.New("it names no known use")
		}
	}
	if b.ListHash != "" {
		return b, nil
	}
	b.Position, err = strconv.ParseInt(statement.Value(text, "feed position"), 10, 64)
	if err != nil || b.Position < 0 {
		return b, errors.New("it names no position of the change feed")
	}
	return b, nil
}

const snapshotTitle = "Doorstep snapshot of exclusions"

// WriteSnapshot writes a list that knows its basis, and whose last line shows that it is whole.
func (e Exclusions) WriteSnapshot(w io.Writer) error {
	var lines []string
	for rule := range e.Rules() {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s", rule.Scope, rule.Site, rule.Path)))
	}
	slices.Sort(lines)
	head := &statement.Text{}
	head.Line(snapshotTitle)
	e.describe(head)
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, head)
	for _, line := range lines {
		fmt.Fprintln(out, line)
	}
	fmt.Fprintln(out, "end", len(lines))
	return out.Flush()
}

// ReadList reads a snapshot, or any list that can be imported. It takes nothing less than all
// of it, since a rule that is missed would let its pages through. uses is nil if none were named.
func ReadList(input io.Reader, uses *usage.Set) (Exclusions, error) {
	hash := sha256.New()
	buffered := bufio.NewReader(transform.NewReader(io.TeeReader(input, hash), unicode.BOMOverride(transform.Nop)))
	start, _ := buffered.Peek(2 * len(snapshotTitle)) // an error comes again with the next read
	if !strings.HasPrefix(statement.AsWritten(string(start)), snapshotTitle) {
		if uses == nil {
			uses = new(usage.Everything)
		}
		list, err := readOtherList(buffered, *uses)
		return Exclusions{Basis{Uses: *uses, Position: NoPosition, ListHash: fmt.Sprintf("%x", hash.Sum(nil))}, list}, err
	}
	e, err := readSnapshot(buffered)
	if err == nil && uses != nil && *uses != e.Uses {
		return e, fmt.Errorf("it was made for %s; leave --use out, or make another snapshot", e.Uses.InWords())
	}
	return e, err
}

func readSnapshot(input io.Reader) (Exclusions, error) {
	lines := bufio.NewScanner(input)
	var head strings.Builder
	for lines.Scan() && lines.Text() != "" && head.Len() < bufio.MaxScanTokenSize {
		head.WriteString(lines.Text() + "\n")
	}
	basis, err := parseBasis(head.String())
	if err != nil {
		return Exclusions{}, err
	}
	e := Exclusions{basis, &blocklist.List{}}
	for count := 0; lines.Scan(); count++ {
		scope, target, _ := strings.Cut(lines.Text(), " ")
		name, path, _ := strings.Cut(target, " ")
		if scope == "end" && name == strconv.Itoa(count) {
			return e, nil
		}
		rule := site.Rule{Scope: site.Scope(scope), Site: site.Site(name), Path: path}
		isWhole := rule.Scope == site.ScopeSite || rule.Scope == site.ScopeDomain
		if !slices.Contains(site.Scopes, rule.Scope) || name == "" || isWhole != (path == "") {
			break
		}
		e.Add(rule)
	}
	return e, errors.Join(errors.New("the snapshot is cut off, or has been edited"), lines.Err())
}

func readOtherList(input io.Reader, uses usage.Set) (*blocklist.List, error) {
	read, err := lists.ReadExclusions(input)
	switch {
	case err != nil:
		return nil, err
	case len(read.Rejected) > 0:
		return nil, fmt.Errorf("rows that cannot be read: %d; the first is %s", len(read.Rejected), read.Rejected[0])
	case len(read.Entries) == 0:
		return nil, errors.New("it holds no exclusion")
	}
	list := &blocklist.List{}
	for _, entry := range read.Entries {
		if entry.Uses.Overlaps(uses) {
			list.Add(entry.Rule)
		}
	}
	return list, nil
}
