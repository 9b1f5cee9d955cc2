package dataset

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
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

var errNotFiltered = errors.New("not filtered")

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
		return Outcome{Name: name, Err: errNotFiltered}, true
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
