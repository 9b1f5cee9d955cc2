package web

import (
	"encoding/json"
	"io"
	"iter"
	"mime"
	"net/http"
	"net/url"
)

// AlwaysJSON is for a route that has no page. It answers in JSON, whatever the client accepts.
func AlwaysJSON(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Accept", "application/json")
		next.ServeHTTP(w, r)
	})
}

// JSONAsForm takes an object of up to limit bytes in place of a form. Each member is a text or a list of texts.
func (f *Front) JSONAsForm(limit int64) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // a bad one is the form's to refuse
			if mediaType != "application/json" || f.readBody(w, r, limit, parseJSON) {
				next.ServeHTTP(w, r)
			}
		})
	}
}

func parseJSON(r *http.Request) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	var members map[string]texts
	if err := json.Unmarshal(body, &members); err != nil {
		return err
	}
	r.PostForm = url.Values{}
	for name, values := range members {
		r.PostForm[name] = values
	}
	return nil
}

type texts []string

func (t *texts) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]string)(t))
	}
	*t = texts{""}
	return json.Unmarshal(data, &(*t)[0])
}

// StreamJSON answers with an object that has one list, which must not be empty. It holds one item at a time.
// A failure after the first cuts the connection, so that the start cannot pass for the whole.
func StreamJSON[Item any](x *Exchange, key string, items iter.Seq2[Item, error]) error {
	before, hasBegun := `{"`+key+`":[`, false
	setJSONHeaders(x.W)
	for item, err := range items {
		if err != nil && !hasBegun {
			return err
		}
		if err != nil {
			x.front.LogFailure(x.R, err)
			panic(http.ErrAbortHandler)
		}
		text, _ := json.Marshal(item)                   // it is plain data
		_, _ = io.WriteString(x.W, before+string(text)) // if the client has gone, the context ends the list
		before, hasBegun = ",", true
	}
	_, _ = io.WriteString(x.W, "]}\n") // the client has gone
	return nil
}
