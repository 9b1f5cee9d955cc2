package visit

import (
	"bytes"
	"context"
	"io"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/reservation"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/sitefile"
)

// CheckForwarded judges another crawler's request by the loaded files, and by what its answer says if that has come.
func (v *View) CheckForwarded(u site.URL, said reservation.Page) (verdict reservation.Verdict) {
	v.Compute(func() { verdict = v.Rules.Files.Check(sitefile.ReaderAt(u, v.Reader()), u, said) })
	return verdict
}

// JudgeForwarded is CheckForwarded in the middle of an exchange, during which large rules are not held.
func (v *View) JudgeForwarded(ctx context.Context, u site.URL, said reservation.Page) (reservation.Verdict, error) {
	if err := v.LoadRules(ctx, u); err != nil {
		return reservation.Verdict{}, err
	}
	defer v.dropLargeRules()
	return v.CheckForwarded(u, said), nil
}

// readsTags reports whether the start of a body is worth waiting for. It is only for a bot that mines.
func (v *View) readsTags(a *Answer) bool {
	mediaType := strings.ToLower(strings.Join(a.Header.Values("Content-Type"), ","))
	return v.Reader().Mines() && (mediaType == "" || strings.Contains(mediaType, "html"))
}

// ReadReservations returns what a forwarded answer's headers and first tags reserve, and the bytes that it took to find out.
func (v *Visit) ReadReservations(ctx context.Context, a *Answer, encoded io.Reader) (said reservation.Page, taken []byte, err error) {
	if !v.readsTags(a) {
		return extract.HeaderReservations(a.Header), nil, nil
	}
	defer v.reserved.body.free()
	var start bytes.Buffer
	trial := Answer{Response: a.Response}
	decoded, err := v.Decode(ctx, &trial, io.TeeReader(encoded, &start), policy.TagsWithin)
	if err != nil {
		return said, nil, err
	}
	page, _ := io.ReadAll(io.LimitReader(decoded, policy.TagsWithin)) // what came before a fault still counts
	return extract.Reservations(a.Header, page), start.Bytes(), nil
}
