package archive

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/google/uuid"

	"github.com/doorstep-bot/doorstep/store"
)

// WriteWARC writes WARC 1.1: a response record where the whole response was
// kept, else a conversion record with the text. Pages marked noarchive are left
// out, and counted.
func WriteWARC(out io.Writer, pages iter.Seq2[store.Page, error], now time.Time) (withheld int, err error) {
	buffered := bufio.NewWriter(out)
	err = writeRecord(buffered, "warcinfo", "application/warc-fields", now, "", []byte("software: Doorstep\r\nformat: WARC File Format 1.1\r\nrobots: obey\r\n"))
	if err != nil {
		return 0, err
	}
	for page, err := range pages {
		switch {
		case err != nil:
		case page.NoArchive:
			withheld++
		default:
			err = writePage(buffered, &page)
		}
		if err != nil {
			return withheld, err
		}
	}
	return withheld, buffered.Flush()
}

func writePage(out io.Writer, page *store.Page) error {
	fields := "WARC-Target-URI: " + page.URL.String() + "\r\n"
	if page.Response == nil {
		return writeRecord(out, "conversion", "text/plain; charset=utf-8", page.FetchedAt, fields, []byte(page.Text))
	}
	_, payload, _ := bytes.Cut(page.Response, []byte("\r\n\r\n"))
	fields += "WARC-Payload-Digest: " + digest(payload) + "\r\n"
	if page.Truncated {
		fields += "WARC-Truncated: length\r\n"
	}
	return writeRecord(out, "response", "application/http; msgtype=response", page.FetchedAt, fields, page.Response)
}

func writeRecord(out io.Writer, kind, contentType string, at time.Time, fields string, block []byte) error {
	_, err := fmt.Fprintf(out, "WARC/1.1\r\nWARC-Type: %s\r\nWARC-Record-ID: <%s>\r\nWARC-Date: %s\r\n%sWARC-Block-Digest: %s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s\r\n\r\n",
		kind, uuid.New().URN(), at.UTC().Format(time.RFC3339), fields, digest(block), contentType, len(block), block)
	return err
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return "sha256:" + base32.StdEncoding.EncodeToString(sum[:])
}
