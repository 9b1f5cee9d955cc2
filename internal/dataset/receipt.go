package dataset

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/sieve"
	"github.com/doorstep-bot/doorstep/internal/statement"
)

var receiptName = regexp.MustCompile(`^doorstep-receipt(-[0-9a-z-]+)?\.txt$`)

// Receipt is what a run did. It has no address from the data, and no cause of a fault, which might quote one.
type Receipt struct {
	// Name is empty for a data set that is not on record.
	Name string
	Basis
	Field string
	Shard Shard
	// AllFiles stands for the names of all shards' files together.
	AllFiles string
	Files    []Outcome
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

// Unjudged counts the files of which nothing could be judged, as with a wrong --field. Those that failed are among them.
func (r Receipt) Unjudged() (count int) {
	for _, file := range r.Files {
		if file.Err != nil || file.Rejected > 0 && file.Kept+file.Removed == 0 {
			count++
		}
	}
	return count
}

// Names returns those of its files, each once.
func (r Receipt) Names() (names []string) {
	for _, file := range r.Files {
		names = append(names, file.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Text spells the receipt, ready to be signed.
func (r Receipt) Text(issuer policy.Policy, now time.Time) *statement.Text {
	text := statement.Begin(statement.DataSet, issuer, now)
	text.Field("data set", r.Name)
	r.describe(text)
	text.Field("field", r.Field)
	text.Field("shard", r.Shard.String())
	text.Field("all shards' files", r.AllFiles)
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
		text.Field("records", file.Counts.String())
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
	r = Receipt{Name: statement.Value(head, "data set"), Field: statement.Value(head, "field"), AllFiles: statement.Value(head, "all shards' files")}
	if r.Basis, err = parseBasis(head); err != nil {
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
	if statement.Value(again, "files") != statement.Value(head, "files") || statement.Value(again, "records") != statement.Value(head, "records") {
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
	_, countsErr := fmt.Sscanf(statement.Value(part, "records"), "kept %d, removed %d, rejected %d", &file.Kept, &file.Removed, &file.Rejected)
	if errors.Join(nameErr, beforeErr, afterErr, countsErr) != nil || len(before) != sha256.Size || len(after) != sha256.Size {
		return file, false
	}
	file.Name, file.Before, file.After = name, Hash(before), Hash(after)
	return file, true
}

// ReceiptPath is where the run's receipt goes.
func (p *Plan) ReceiptPath() string {
	if p.Shard.Of > 0 {
		return filepath.Join(p.Out, fmt.Sprintf("doorstep-receipt-%d-of-%d.txt", p.Shard.Number, p.Shard.Of))
	}
	return filepath.Join(p.Out, "doorstep-receipt.txt")
}

// SaveReceipt replaces an earlier one. If that speaks for files that this one does not, it is moved, and movedTo says where.
func (w *Workspace) SaveReceipt(r Receipt, content []byte) (movedTo string, err error) {
	out, err := createPart(w.path("receipt"), 0o666)
	if err != nil {
		return "", err
	}
	defer out.discard()
	if _, err := out.Write(content); err != nil {
		return "", err
	}
	if earlier, err := os.ReadFile(w.ReceiptPath()); err == nil && !r.replaces(string(earlier)) {
		movedTo = filepath.Join(w.Out, "doorstep-receipt-"+shortHash(string(earlier))+".txt")
		if err := os.Rename(w.ReceiptPath(), movedTo); err != nil {
			return "", err
		}
	}
	_, err = out.publish(w.ReceiptPath())
	return movedTo, err
}

func (r Receipt) replaces(earlier string) bool {
	written := map[string]bool{}
	for _, file := range r.Files {
		written[strconv.Quote(file.Name)] = file.Err == nil
	}
	return !slices.ContainsFunc(statement.Values(earlier, "file"), func(name string) bool { return !written[name] })
}
