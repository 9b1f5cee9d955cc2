package dataset

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/data/sieve"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/statement"
)

// Receipt is what a run did. It has no address from the data, and no cause of a fault, which might quote one.
type Receipt struct {
	// Name is empty for a data set that is not on record.
	Name string
	Basis
	Field string
	Shard Shard
	// AllFiles stands for the names of all shards' files together.
	AllFiles string
	// Parts counts the receipts that this one joins.
	Parts int
	Files []Outcome
}

// Receipt returns the receipt of a run over the plan's files.
func (p *Plan) Receipt(name string, basis Basis, outcomes []Outcome) Receipt {
	return Receipt{Name: name, Basis: basis, Field: p.Field, Shard: p.Shard, AllFiles: p.digest, Files: outcomes}
}

// Total counts the records of the files that were filtered.
func (r Receipt) Total() (total sieve.Counts) {
	for _, file := range r.Files {
		total.Add(file.Counts)
	}
	return total
}

// Failed counts the files that were not filtered.
func (r Receipt) Failed() (count int) {
	for _, file := range r.Files {
		if file.Err != nil {
			count++
		}
	}
	return count
}

// isUnjudged is also true where no record could be judged, as with a wrong --field.
func (o Outcome) isUnjudged() bool { return o.Err != nil || o.Rejected > 0 && o.Kept+o.Removed == 0 }

// Unsigned is the file of a receipt that no store was there to sign.
func (r Receipt) Unsigned(now time.Time) []byte {
	return []byte(r.Text(policy.Policy{}, now).String() + unsignedEnding)
}

const unsignedEnding = "\nThis receipt is not signed. The command doorstep dataset record signs it.\n"

// IsUnsigned tells what Unsigned wrote from a receipt that has lost its signature.
func IsUnsigned(text string) bool { return strings.HasSuffix(text, unsignedEnding) }

// Text spells the receipt, ready to be signed.
func (r Receipt) Text(issuer policy.Policy, now time.Time) *statement.Text {
	text := statement.Begin(statement.DataSet, issuer, now)
	text.Field("data set", r.Name)
	r.describe(text)
	text.Field("field", r.Field)
	text.Field("shard", r.Shard.String())
	text.Field("all shards' files", r.AllFiles)
	if r.Parts > 1 {
		text.Field("joined from", fmt.Sprint(r.Parts, " runs, between which no ties of WARC records were followed"))
	}
	text.Field("files", fmt.Sprintf("filtered %d, failed %d", len(r.Files)-r.Failed(), r.Failed()))
	text.Field("records", r.Total().String())
	for _, file := range r.Files {
		text.Line("")
		if file.Err != nil {
			text.Field("not filtered", strconv.Quote(file.Name))
			continue
		}
		text.Field("file", strconv.Quote(file.Name))
		text.Field("sha256 before", file.Before.String())
		text.Field("sha256 after", file.After.String())
		text.Field("records", file.String())
		if file.StaleOffsets > 0 {
			text.Field("offsets that may be stale", strconv.FormatInt(file.StaleOffsets, 10))
		}
	}
	return text
}

// ParseReceipt reads what Text wrote, without any signature.
func ParseReceipt(text string) (r Receipt, err error) {
	if !statement.IsOfKind(text, statement.DataSet) {
		return r, errors.New("it is not the receipt of a data set")
	}
	parts := strings.Split(strings.TrimSpace(text), "\n\n")
	head := parts[0]
	r = Receipt{
		Name:     statement.Value(head, "data set"),
		Field:    statement.Value(head, "field"),
		AllFiles: statement.Value(head, "all shards' files"),
	}
	r.Basis, err = parseBasis(head)
	if err != nil {
		return r, err
	}
	if shard := statement.Value(head, "shard"); shard != "" {
		if err := r.Shard.UnmarshalText([]byte(shard)); err != nil {
			return r, err
		}
	}
	for _, part := range parts[1:] {
		if file, isFile := parseFile(part); isFile {
			r.Files = append(r.Files, file)
		}
	}
	again := r.Text(policy.Policy{}, time.Time{}).String()
	if statement.Value(again, "files") != statement.Value(head, "files") ||
		statement.Value(again, "records") != statement.Value(head, "records") {
		return r, errors.New("it is cut off, or has been edited")
	}
	return r, nil
}

func parseFile(part string) (file Outcome, isFile bool) {
	if name, err := strconv.Unquote(statement.Value(part, "not filtered")); err == nil {
		return Outcome{Name: name, Err: errors.New("not filtered")}, true
	}
	name, nameErr := strconv.Unquote(statement.Value(part, "file"))
	before, beforeErr := hex.DecodeString(statement.Value(part, "sha256 before"))
	after, afterErr := hex.DecodeString(statement.Value(part, "sha256 after"))
	counts := statement.Value(part, "records")
	_, countsErr := fmt.Sscanf(counts, "kept %d, removed %d, rejected %d", &file.Kept, &file.Removed, &file.Rejected)
	if errors.Join(nameErr, beforeErr, afterErr, countsErr) != nil || len(before) != sha256.Size || len(after) != sha256.Size {
		return file, false
	}
	file.StaleOffsets, _ = strconv.ParseInt(statement.Value(part, "offsets that may be stale"), 10, 64) // most files have none
	file.Name, file.Before, file.After = name, Hash(before), Hash(after)
	return file, true
}

// Merge joins the receipts of the machines that shared one run. It refuses a run that is not whole.
func Merge(receipts []Receipt) (Receipt, error) {
	first := receipts[0]
	whole := Receipt{Basis: first.Basis, Field: first.Field, Parts: cmp.Or(first.Shard.Of, len(receipts))}
	hasShard := map[int]bool{}
	for _, r := range receipts {
		switch {
		case r.Basis != first.Basis:
			return whole, errors.New("the receipts are for different uses or positions of the feed; give every machine the same snapshot or --position")
		case r.Field != first.Field:
			return whole, errors.New("the receipts are for different fields")
		case r.Shard.Of != first.Shard.Of || r.AllFiles != first.AllFiles:
			return whole, errors.New("the receipts are not shards of one run; every machine must find the same files")
		}
		hasShard[r.Shard.Number] = true
		whole.Files = append(whole.Files, r.Files...)
	}
	for number := 1; number <= first.Shard.Of; number++ {
		if !hasShard[number] {
			return whole, fmt.Errorf("receipts are missing for %d of the shards, the first being %s",
				first.Shard.Of-len(hasShard), Shard{number, first.Shard.Of})
		}
	}
	if unjudged := len(whole.Filtering().Failed); unjudged > 0 {
		return whole, fmt.Errorf("files that failed, or of which no record could be judged: %d; filter them again first", unjudged)
	}
	slices.SortFunc(whole.Files, func(a, b Outcome) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), slices.Compare(a.Before[:], b.Before[:]))
	})
	// A receipt may have been named twice.
	whole.Files = slices.CompactFunc(whole.Files, func(a, b Outcome) bool {
		return a.Name == b.Name && a.Before == b.Before && a.After == b.After
	})
	return whole, nil
}
