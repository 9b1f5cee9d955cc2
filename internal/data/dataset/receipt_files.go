package dataset

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/doorstep-bot/doorstep/internal/domain/statement"
)

var receiptName = regexp.MustCompile(`^doorstep-receipt(-[0-9a-z-]+)?\.txt$`)

// ReceiptPath is where the run's receipt goes.
func (p *Plan) ReceiptPath() string {
	switch {
	case p.ReceiptFile != "":
		return p.ReceiptFile
	case p.Shard.Of > 0:
		return filepath.Join(p.Out, fmt.Sprintf("doorstep-receipt-%d-of-%d.txt", p.Shard.Number, p.Shard.Of))
	}
	return filepath.Join(p.Out, "doorstep-receipt.txt")
}

// checkReceiptFile lets a receipt replace only another, since the file may be a store that no configuration names.
func (p *Plan) checkReceiptFile() error {
	info, err := os.Stat(p.ReceiptFile)
	if p.ReceiptFile == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if info.Mode().IsRegular() && (info.Size() == 0 || startsAsReceipt(p.ReceiptFile)) {
		return nil
	}
	return fmt.Errorf("--receipt %s exists and is no receipt; name another file", p.ReceiptFile)
}

func startsAsReceipt(name string) bool {
	const titleBytes = 200
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, titleBytes)) // what cannot be read has no title
	return statement.IsOfKind(statement.AsWritten(string(start)), statement.DataSet)
}

// SaveReceipt replaces an earlier one. If that speaks for files that this one does not, it is moved, and movedTo says where.
func (w *Workspace) SaveReceipt(r Receipt, content []byte) (movedTo string, err error) {
	draft := w.path("receipt")
	if w.ReceiptFile != "" {
		draft = w.ReceiptFile // which may be on another disk
		if err := os.MkdirAll(filepath.Dir(draft), 0o777); err != nil {
			return "", err
		}
	}
	out, err := createPart(draft, 0o666)
	if err != nil {
		return "", err
	}
	defer out.discard()
	if _, err := out.buffer.Write(content); err != nil {
		return "", err
	}
	if earlier, err := os.ReadFile(w.ReceiptPath()); err == nil && len(r.onlyIn(string(earlier))) > 0 {
		movedTo = filepath.Join(filepath.Dir(w.ReceiptPath()), "doorstep-receipt-"+shortHash(string(earlier))+".txt")
		if err := os.Rename(w.ReceiptPath(), movedTo); err != nil {
			return "", err
		}
	}
	_, err = out.publish(w.ReceiptPath())
	return movedTo, err
}

// onlyIn names the files that an earlier receipt's run wrote, and this one has not.
func (r Receipt) onlyIn(earlier string) (names []string) {
	written := map[string]bool{}
	for _, file := range r.Files {
		written[file.Name] = file.Err == nil
	}
	for _, quoted := range statement.Values(earlier, "file") {
		if name, err := strconv.Unquote(quoted); err == nil && !written[name] {
			names = append(names, name)
		}
	}
	return names
}

// Leftovers names the copies that earlier runs left in Out, by their receipts, and that this run has not renewed.
func (p *Plan) Leftovers(r Receipt) (names []string) {
	folder := filepath.Dir(p.ReceiptPath())
	entries, _ := os.ReadDir(folder) // the receipt has just been written there
	for _, entry := range entries {
		if receiptName.MatchString(entry.Name()) {
			earlier, _ := os.ReadFile(filepath.Join(folder, entry.Name()))
			names = append(names, r.onlyIn(string(earlier))...)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		_, err := os.Lstat(p.target(name))
		return err != nil
	})
}
