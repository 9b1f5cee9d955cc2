package web

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
)

// FileField has the content of each file that ListAsForm was sent.
const FileField = "file"

// mostListFields bounds the memory of a body of nothing but short fields.
const mostListFields = 50_000

// ListAsForm reads a form of up to limit bytes, with more fields than net/http would take, and with its files as fields.
// A body that is no form is taken for a file.
func (f *Front) ListAsForm(limit int64) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if f.readBody(w, r, limit, func(r *http.Request) error { return parseList(r, limit) }) {
				next.ServeHTTP(w, r)
			}
		})
	}
}

func parseList(r *http.Request, limit int64) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	r.PostForm, r.MultipartForm = url.Values{}, &multipart.Form{}
	fields := 0
	add := func(name, value string) error {
		r.PostForm.Add(name, value)
		fields++
		if fields > mostListFields {
			return &http.MaxBytesError{Limit: limit}
		}
		return nil
	}
	mediaType, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // without a type, it is a file
	switch mediaType {
	case "application/x-www-form-urlencoded":
		return eachPair(string(body), add)
	case "multipart/form-data":
		return eachPart(multipart.NewReader(bytes.NewReader(body), parameters["boundary"]), add)
	case "application/json":
		r.Body = io.NopCloser(bytes.NewReader(body))
		if parseJSON(r) == nil && r.PostForm.Has("site") {
			return nil
		}
	}
	r.PostForm = url.Values{FileField: {string(body)}}
	return nil
}

func eachPair(query string, add func(name, value string) error) error {
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		name, badName := url.QueryUnescape(name)
		value, badValue := url.QueryUnescape(value)
		if err := errors.Join(badName, badValue, add(name, value)); err != nil {
			return err
		}
	}
	return nil
}

func eachPart(parts *multipart.Reader, add func(name, value string) error) error {
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped one means that the body was cut short
			return nil
		}
		if err != nil {
			return err
		}
		content, err := io.ReadAll(part)
		if err := errors.Join(err, add(part.FormName(), string(content))); err != nil {
			return err
		}
	}
}
