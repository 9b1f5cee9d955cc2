package export

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"time"

	"github.com/google/uuid"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
)

// warcWriter writes WARC 1.1.
type warcWriter struct {
	out io.Writer
	// packer, unless it is nil, makes each record a gzip member, so that an index can point at it.
	packer *gzip.Writer
}

func (w warcWriter) begin(now time.Time) error {
	info := []byte("software: Doorstep\r\nformat: WARC File Format 1.1\r\nrobots: obey\r\n")
	return w.record("warcinfo", "application/warc-fields", now, "", info)
}

// page writes a response record where the whole response was kept, else a conversion record with the text.
func (w warcWriter) page(page *corpus.Page) error {
	fields := "WARC-Target-URI: " + page.URL.String() + "\r\n"
	if page.Response == nil {
		return w.record("conversion", "text/plain; charset=utf-8", page.CapturedAt, fields, []byte(page.Text))
	}
	fields += "WARC-Payload-Digest: " + digest(page.Payload()) + "\r\n"
	if page.Truncated {
		fields += "WARC-Truncated: length\r\n"
	}
	return w.record("response", "application/http; msgtype=response", page.CapturedAt, fields, page.Response)
}

func (w warcWriter) record(kind, contentType string, at time.Time, fields string, block []byte) error {
	out := w.out
	if w.packer != nil {
		w.packer.Reset(w.out)
		out = w.packer
	}
	_, err := fmt.Fprintf(out, "WARC/1.1\r\nWARC-Type: %s\r\nWARC-Record-ID: <%s>\r\nWARC-Date: %s\r\n%sWARC-Block-Digest: %s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s\r\n\r\n",
		kind, uuid.New().URN(), at.UTC().Format(time.RFC3339), fields, digest(block), contentType, len(block), block)
	if err != nil || w.packer == nil {
		return err
	}
	return w.packer.Close()
}

// digest is in hex, since WARC's grammar forbids base 32's padding, and readers tell encodings apart by their padded lengths.
func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return "sha256:" + hex.EncodeToString(sum[:])
}
