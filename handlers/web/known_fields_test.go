package web

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/openapi"
	"github.com/doorstep-bot/doorstep/templates"
)

// unvetted are the described fields that are in no table: a route that has no use for one lets it through.
var unvetted = []string{"meant", "file", "page", templates.UndoField}

type described map[string]openapi.Schema

func publicDescription(t *testing.T) *openapi.Document {
	t.Helper()
	text, err := os.ReadFile("../openapi.json")
	testbed.Must(t, err)
	return openapi.Parse(t, string(text))
}

func TestTheFieldsOfEachRouteAreThoseThatAreDescribed(t *testing.T) {
	document, routes := publicDescription(t), map[string]described{}
	for route := range routeFields {
		routes[route] = described{}
	}
	for _, op := range document.Operations {
		if routes[op.Path] == nil {
			routes[op.Path] = described{}
		}
		for _, parameter := range op.Parameters {
			if parameter.In == "query" {
				routes[op.Path][parameter.Name] = parameter.Schema
			}
		}
		for _, body := range op.RequestBody.Content {
			maps.Copy(routes[op.Path], document.Resolve(*body.Schema).Properties)
		}
	}
	for route, schemas := range routes {
		wantSameFields(t, document, route, schemas, routeFields[route])
	}
}

func TestTheFieldsOfEachActionAreThoseThatAreDescribed(t *testing.T) {
	document := publicDescription(t)
	var actions []string
	for _, schema := range document.Resolve(openapi.Schema{Ref: "#/components/schemas/Action"}).OneOf {
		action := strings.Trim(string(schema.Properties["action"].Const), `"`)
		actions = append(actions, action)
		delete(schema.Properties, "action")
		delete(schema.Properties, templates.ConfirmField)
		wantSameFields(t, document, action, schema.Properties, actionFields[action])
	}
	testbed.Equal(t, "actions", slices.Sorted(slices.Values(actions)), slices.Sorted(maps.Keys(actionFields)))
}

func wantSameFields(t *testing.T, document *openapi.Document, where string, schemas described, taken fields) {
	t.Helper()
	maps.DeleteFunc(schemas, func(name string, _ openapi.Schema) bool { return slices.Contains(unvetted, name) && !isKnown(name) })
	testbed.Equal(t, where+" in openapi.json", slices.Sorted(maps.Keys(schemas)), slices.Sorted(maps.Keys(taken)))
	for name, reading := range taken {
		schema := document.Resolve(schemas[name])
		testbed.Equal(t, where+": "+name+" is a list", schema.IsList(), reading.isList)
		if slices.Contains(ticks, name) {
			reading.values = slices.Concat(yes, no)
		}
		if reading.values != nil {
			testbed.Equal(t, where+": the values of "+name, schema.Enum, reading.values)
		}
	}
}
