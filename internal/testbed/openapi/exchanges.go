package openapi

import (
	"mime"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// address is what the schema compiler knows a document by.
const address = "urn:openapi"

// CheckAnswer reports a status, a content type or a JSON body that the operation does not describe.
func (d *Document) CheckAnswer(t testing.TB, op Operation, status int, contentType, body string) {
	t.Helper()
	code := strconv.Itoa(status)
	response, found := op.Responses[code]
	if !found {
		t.Errorf("%s: the status %d is not in openapi.json", op, status)
		return
	}
	pointer := op.pointer() + "/responses/" + code
	if name, isShared := strings.CutPrefix(response.Ref, "#/components/responses/"); isShared {
		pointer, response = response.Ref, d.components.Responses[name]
	}
	if response.Content == nil {
		return // what a redirect says to a client that does not follow it is no promise
	}
	mediaType, _, _ := mime.ParseMediaType(contentType) // a bad one is not described
	content, found := response.Content[mediaType]
	switch {
	case !found:
		t.Errorf("%s: the type %q with the status %d is not in openapi.json", op, mediaType, status)
	case content.Schema != nil && strings.HasSuffix(mediaType, "json"):
		d.checkJSON(t, pointer+"/content/"+escaped(mediaType), body)
	}
}

// CheckQuery reports a parameter that the operation does not describe.
func (op Operation) CheckQuery(t testing.TB, query url.Values) {
	t.Helper()
	for name := range query {
		if !slices.ContainsFunc(op.Parameters, func(p Parameter) bool { return p.Name == name }) {
			t.Errorf("%s: the parameter %s is not in openapi.json", op, name)
		}
	}
}

// CheckRequest reports a JSON body that the operation does not describe.
func (d *Document) CheckRequest(t testing.TB, op Operation, body string) {
	t.Helper()
	d.checkJSON(t, op.pointer()+"/requestBody/content/"+escaped("application/json"), body)
}

func (d *Document) checkJSON(t testing.TB, content, body string) {
	t.Helper()
	d.compiling.Lock()
	schema, err := d.schemas.Compile(address + content + "/schema")
	d.compiling.Unlock()
	testbed.Must(t, err)
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(body))
	if err == nil {
		err = schema.Validate(value)
	}
	if err != nil {
		t.Errorf("%.300s does not fit openapi.json: %v", body, err)
	}
}

func (op Operation) pointer() string {
	return "#/paths/" + escaped(op.Path) + "/" + strings.ToLower(op.Method)
}

// escaped spells a key for a JSON pointer in a URL.
func escaped(key string) string { return url.PathEscape(strings.ReplaceAll(key, "/", "~1")) }
