package web

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/templates"
)

// vet refuses each known field that the request's route would not use in full. It drops what says nothing.
func vet(r *http.Request, form *templates.Form) {
	route := chi.RouteContext(r.Context()).RoutePattern()
	taken := routeFields[route]
	if r.Method == http.MethodPost {
		vetQueryOfPost(route, r.URL.Query(), form)
	}
	if r.Method == http.MethodPost && route == ownersRoute {
		taken = fields{"action": single, templates.ConfirmField: single}
		maps.Copy(taken, actionFields[form.Values.Get("action")])
	}
	for _, name := range knownIn(form.Values) {
		vetField(form, name, taken)
	}
}

func vetQueryOfPost(route string, query url.Values, form *templates.Form) {
	for _, name := range knownIn(query) {
		switch {
		case route != ownersRoute || name != "site":
			if !slices.Equal(query[name], form.Values[name]) {
				RefuseField(form, name, "problem_field_in_address")
			}
		case len(distinct(query[name])) > 1:
			RefuseField(form, name, "problem_repeated_field")
		}
	}
}

func knownIn(values url.Values) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(name string) bool { return !isKnown(name) })
}

func vetField(form *templates.Form, name string, taken fields) {
	values := distinct(form.Values[name])
	reading, isTaken := taken[name]
	if slices.Contains(ticks, name) {
		values, reading.values = readTicks(values), []string{"1", "0"}
	}
	if slices.Contains(ticks, name) && (len(values) == 0 || slices.Equal(values, []string{"0"})) {
		form.Values.Del(name)
		return
	}
	switch {
	case len(values) == 0:
	case !isTaken:
		RefuseField(form, name, "problem_unused_field")
	case len(values) > 1 && !reading.isList:
		RefuseField(form, name, "problem_repeated_field")
	case reading.values != nil && !slices.Contains(reading.values, values[0]):
		RefuseField(form, name, "problem_bad_value", phrase.List("Values", reading.values))
	case reading.keepsEmpty:
	case reading.isList:
		form.Values[name] = slices.DeleteFunc(form.Values[name], isEmpty)
	default:
		form.Values[name] = values
	}
}

func isEmpty(value string) bool { return value == "" }

// distinct returns the values that are not empty, each once.
func distinct(values []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(values))), isEmpty)
}

// readTicks spells yes as 1 and no as 0, and leaves anything else as it is.
func readTicks(values []string) []string {
	for i, value := range values {
		switch word := strings.ToLower(value); {
		case slices.Contains(yes, word):
			values[i] = "1"
		case slices.Contains(no, word):
			values[i] = "0"
		}
	}
	return distinct(values)
}

// The ways in which browsers and scripts fill in a checkbox.
var (
	yes = []string{"1", "on", "true", "yes"}
	no  = []string{"0", "off", "false", "no"}
)

// RefuseField adds a fault that names a field, for a request that no form of ours would send.
func RefuseField(form *templates.Form, name string, message phrase.ID, args ...phrase.Arg) {
	form.Refuse("", message, append(args, phrase.Text("Field", name))...)
	form.Faults[len(form.Faults)-1].Input = name
}

// rejectFields answers a request that vet has found fault with.
func (x *Exchange) rejectFields() error {
	view := x.View()
	reasons := templates.Spell(x.Form.Faults, func(fault templates.Fault) string { return view.Say(fault.Message) })
	return x.Reject(templates.Error(view, view.T("fields_refused_title"), strings.Join(reasons, " ")))
}
