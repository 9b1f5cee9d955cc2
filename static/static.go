// Package static embeds the stylesheets and the default logo.
package static

import _ "embed"

// The embedded files.
var (
	//go:embed style.css
	Style []byte
	//go:embed console.css
	Console []byte
	//go:embed logo.svg
	Logo []byte
)
