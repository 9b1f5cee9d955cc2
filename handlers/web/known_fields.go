package web

import (
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/templates"
)

// field is how a public route reads one field. The zero value takes a single text.
type field struct {
	// isList is set where every repeat is used.
	isList bool
	// keepsEmpty is set for a list whose answers go by position.
	keepsEmpty bool
	// values, unless it is nil, has all that are understood.
	values []string
}

type fields map[string]field

var (
	single = field{}
	list   = field{isList: true}

	optOutFields = fields{"site": list, templates.UseField: list, "scope": {values: []string{string(site.ScopeSite), string(site.ScopePrefix)}}}
	siteAlone    = fields{"site": single}
)

// routeFields has what each public route reads. A field that is listed for one route is refused by the others.
var routeFields = map[string]fields{
	"/opt-out":      optOutFields,
	"/opt-out/done": {"site": list, templates.UseField: list},
	"/opt-out/undo": {"site": list, templates.UseField: list, "only": list},
	"/opt-out/bulk": {"site": list, templates.UseField: list},
	"/status":       {"site": {isList: true, keepsEmpty: true}},
	"/receipt":      siteAlone,
	"/takedown": {
		"kind": {values: []string{"takedown"}}, "urls": list, "reason": single, "details": single, "urgent": single,
		"name": single, "contact": single, "good_faith": single,
	},
	"/report":      {"kind": single, "urls": list, "details": single, "urgent": single},
	"/case/{link}": {"message": single, "action": {values: []string{"appeal"}}},
	"/robots-test": {
		"robots": single, "site": single, "urls": single, "refresh": single,
		"change": single, "folder": single, "delay": single, templates.BotField: single,
	},
	"/verify":           {"ip": list},
	"/receipt/check":    {"receipt": single},
	"/submit":           siteAlone,
	"/submit/status":    siteAlone,
	"/ip-ranges.json":   {templates.BotField: single},
	"/owner":            siteAlone,
	"/owner/feed/{key}": siteAlone,
	ownersRoute:         {"site": single, templates.WhyField: single, templates.UseField: list},

	"/opt-out/record":           {"site": single, templates.UseField: list, "subdomains": single},
	"/owner/{link}/pages":       {"site": single, "q": single, "after": single},
	"/owner/{link}/pages.jsonl": siteAlone,
}

// ownersRoute names its site in the query, also when a form is posted to it.
const ownersRoute = "/owner/{link}"

// actionFields has what each of an owner's actions reads, beside "action" and "confirm".
var actionFields = map[string]fields{
	"check":   {"method": single, "host": single, "plain": single},
	"pace":    {"delay": single, "cap": single, "quiet_from": single, "quiet_to": single, "zone": single, "pause": single},
	"pause":   {"pause": single, "resume": single},
	"exclude": {"path": single, "subdomains": single, "delete": single},
	"delete":  {"urls": list, "q": single, "after": single},
	"lift":    {"scope": single, "rule_path": single, templates.UseField: list, templates.RefusedField: list},
	"end":     {"link": single},
	"object":  {"removal": single, "objection": single},
}

// ticks are the checkboxes. Handlers find each as "1", or not at all.
var ticks = []string{"urgent", "good_faith", "refresh", "plain", "resume", "subdomains", "delete", templates.ConfirmField}

// answerFields are read by no route. But answers have them, so a program may well send them back.
var answerFields = []string{"sites", "uses", "section"}

// isKnown is false of a name that means nothing here, such as one that tracks a visitor.
func isKnown(name string) bool {
	for _, table := range []map[string]fields{routeFields, actionFields} {
		for _, taken := range table {
			if _, found := taken[name]; found {
				return true
			}
		}
	}
	return slices.Contains(answerFields, name) || slices.Contains(ticks, name)
}
