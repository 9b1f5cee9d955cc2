package staff

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/data/lists"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
	"github.com/doorstep-bot/doorstep/templates/console"
)

// unhurried lifts the time limits for bulk work, which also outlasts a closed tab.
func (x *exchange) unhurried() context.Context {
	web.AllowTime(x.w, web.BulkTime)
	return context.WithoutCancel(x.ctx)
}

func (s *server) transferForm(x *exchange) error { return x.render(console.Transfer(x.view, x.form)) }

func uploadedFile(r *http.Request) ([]byte, error) {
	if r.ContentLength > lists.MaxBytes+maxFormBytes {
		return nil, lists.TooLarge
	}
	parts, err := r.MultipartReader()
	if err != nil {
		return nil, err
	}
	for {
		part, err := parts.NextPart()
		if err != nil {
			return nil, err
		}
		if part.FormName() == "file" {
			return io.ReadAll(io.LimitReader(part, lists.MaxBytes+1))
		}
	}
}

func (s *server) upload(x *exchange) error {
	ctx := x.unhurried()
	data, err := uploadedFile(x.r)
	var list lists.Exclusions
	if err == nil {
		list, err = lists.ReadExclusionsAt(bytes.NewReader(data), s.Store.Now())
	}
	switch {
	case lists.CauseOf(err) != "":
		x.form.Faults = append(x.form.Faults, templates.Fault{Field: "file", Message: console.RowProblem("", err)})
	case err != nil:
		x.form.Refuse("file", "problem_required")
	case len(list.Entries)+len(list.Rejected) == 0:
		x.form.Refuse("file", "staff_import_empty")
	}
	if !x.form.OK() {
		return s.transferForm(x)
	}
	token, err := s.Store.Exclusions.SaveUpload(ctx, data)
	if err != nil {
		return x.refuse(err, s.transferForm)
	}
	x.form.Values.Set("upload", string(token))
	return s.previewImport(x, &list)
}

func (s *server) previewImport(x *exchange, list *lists.Exclusions) error {
	fresh, err := s.Store.Exclusions.CountNew(x.ctx, list.Entries)
	if err != nil {
		return err
	}
	x.view.Path = uploadPath
	return x.render(console.ImportPreview(x.view, x.form, list, fresh))
}

func (s *server) uploadedList(x *exchange) (lists.Exclusions, error) {
	file, err := s.Store.Exclusions.Upload(x.unhurried(), secret.Token(x.form.Values.Get("upload")))
	if err != nil {
		return lists.Exclusions{}, err
	}
	return lists.ReadExclusionsAt(file, s.Store.Now())
}

func (s *server) confirmImport(x *exchange) error {
	list, err := s.uploadedList(x)
	if errors.Is(err, store.ErrNotFound) {
		x.form.Refuse("file", "problem_upload_expired")
		return s.transferForm(x)
	}
	if err != nil {
		return err
	}
	by := x.by()
	if !x.form.OK() {
		return s.previewImport(x, &list)
	}
	added, err := s.Store.Exclusions.Import(x.unhurried(), list.Entries, by, func(int) {})
	if err != nil {
		return x.refuse(err, s.transferForm)
	}
	return x.done("/exclusions", "imported", int64(added))
}

func (s *server) rejectedRows(x *exchange) error {
	list, err := s.uploadedList(x)
	if err != nil {
		return err
	}
	web.Attach(x.w, "rejected.txt")
	for _, row := range list.Rejected {
		problem := x.view.Say(console.RowProblem(row.Text, row.Cause))
		_, _ = fmt.Fprintf(x.w, "%d: %.200q: %s\n", row.Line, row.Text, problem) // the reader has gone
	}
	return nil
}

func (s *server) export(x *exchange) error {
	format, reader := web.Choice(&x.form, "format", lists.Formats), x.view.Policy.UsesOf(x.chosenBot())
	chosen := x.form.Values["source"]
	if slices.Equal(chosen, []string{""}) {
		chosen = nil // the form's choice of every source
	}
	sources, err := lists.ParseSources(chosen)
	if err != nil {
		x.form.Refuse("source", "problem_choose")
	}
	if !x.form.OK() {
		return s.transferForm(x)
	}
	ctx := x.unhurried()
	var file bytes.Buffer
	omitted, err := lists.ExportStore(ctx, &file, format, s.Store, reader, sources...)
	if err != nil {
		return err
	}
	if len(omitted) > 0 && !x.form.Values.Has("partial") {
		return x.render(console.PartialExport(x.view, format, omitted))
	}
	if err := s.Store.Logbook.Audit(ctx, x.actor(), audit.Export, string(format)); err != nil {
		return err
	}
	return x.download(format.FileName(), file.Bytes())
}
