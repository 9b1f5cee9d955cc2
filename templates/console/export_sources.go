package console

import (
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/data/lists"
	"github.com/doorstep-bot/doorstep/templates"
)

// exportSources offers every source, those that may be shared, and each one alone.
func (v View) exportSources() []templates.Option {
	var shared []string
	for _, source := range lists.SharedSources {
		shared = append(shared, string(source))
	}
	return slices.Concat([]templates.Option{
		{Label: v.T("staff_export_to_obey")},
		{Label: v.T("staff_export_to_share"), Value: strings.Join(shared, ",")},
	}, templates.Options(v.View, "source", lists.AllSources))
}
