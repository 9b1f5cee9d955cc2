// Package openapi holds a server's routes and answers to an OpenAPI document.
package openapi

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// Document is safe for parallel tests.
type Document struct {
	// Operations are keyed like "GET /status".
	Operations map[string]Operation
	components components
	routes     *chi.Mux

	compiling sync.Mutex
	schemas   *jsonschema.Compiler
}

// Operation is one method at one path.
type Operation struct {
	Method, Path string
	Security     []map[string][]string
	// Parameters include those of the path.
	Parameters  []Parameter
	RequestBody Body
	Responses   map[string]Body
}

// Parameter is a part of a request's address.
type Parameter struct {
	Name, In string
	Schema   Schema
}

// Body is a request's or a response's.
type Body struct {
	Ref     string `json:"$ref"`
	Content map[string]struct{ Schema *Schema }
}

// Schema has as much as it takes to list a form's fields.
type Schema struct {
	Ref        string `json:"$ref"`
	Type       json.RawMessage
	Const      json.RawMessage
	Enum       []string
	Properties map[string]Schema
	OneOf      []Schema
}

// IsList is true of an array.
func (s Schema) IsList() bool { return string(s.Type) == `"array"` }

type components struct {
	Responses map[string]Body
	Schemas   map[string]Schema
}

// Parse reads a document.
func Parse(t testing.TB, text string) *Document {
	t.Helper()
	var written struct {
		Paths      map[string]map[string]json.RawMessage
		Components components
	}
	testbed.Must(t, json.Unmarshal([]byte(text), &written))
	d := &Document{Operations: map[string]Operation{}, components: written.Components, routes: chi.NewMux(), schemas: jsonschema.NewCompiler()}
	for path, item := range written.Paths {
		d.addPath(t, path, item)
	}
	whole, err := jsonschema.UnmarshalJSON(strings.NewReader(closed(text)))
	testbed.Must(t, err)
	d.schemas.AssertFormat()
	testbed.Must(t, d.schemas.AddResource(address, whole))
	return d
}

// closed forbids the fields that are not described, unless the document sees to that itself.
// One that leaves its objects open lets a client outlast an upgrade.
func closed(text string) string {
	const noOthers = `"additionalProperties":false`
	if strings.Contains(text, noOthers) {
		return text
	}
	return strings.ReplaceAll(text, `"properties":`, noOthers+`,"properties":`)
}

func (d *Document) addPath(t testing.TB, path string, item map[string]json.RawMessage) {
	t.Helper()
	var shared []Parameter
	if written, found := item["parameters"]; found {
		testbed.Must(t, json.Unmarshal(written, &shared))
		delete(item, "parameters")
	}
	for method, written := range item {
		op := Operation{Method: strings.ToUpper(method), Path: path}
		testbed.Must(t, json.Unmarshal(written, &op))
		op.Parameters = append(op.Parameters, shared...)
		d.Operations[op.String()] = op
		d.routes.Method(op.Method, path, http.NotFoundHandler())
	}
}

func (op Operation) String() string { return op.Method + " " + op.Path }

// Find returns the operation that serves a request.
func (d *Document) Find(method, path string) (op Operation, found bool) {
	op, found = d.Operations[method+" "+d.routes.Find(chi.NewRouteContext(), method, path)]
	return op, found
}

// Resolve follows a schema's reference, if it has one.
func (d *Document) Resolve(schema Schema) Schema {
	if name, isShared := strings.CutPrefix(schema.Ref, "#/components/schemas/"); isShared {
		return d.components.Schemas[name]
	}
	return schema
}

// CheckRoutes reports each route that is not described, and each operation that has no route.
func (d *Document) CheckRoutes(t testing.TB, router chi.Routes) {
	t.Helper()
	unserved := maps.Clone(d.Operations)
	testbed.Must(t, chi.Walk(router, func(method, path string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		route := method + " " + path
		if _, found := d.Operations[route]; !found {
			t.Errorf("%s is not in openapi.json", route)
		}
		delete(unserved, route)
		return nil
	}))
	testbed.Equal(t, "operations without a route", slices.Sorted(maps.Keys(unserved)), nil)
}
