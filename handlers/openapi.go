package handlers

import (
	_ "embed"
	"encoding/json"
	"net/http"

	"github.com/doorstep-bot/doorstep/handlers/web"
)

//go:embed openapi.json
var openAPI []byte

// description is the OpenAPI document of this server: at its public URL, and without the routes that are off.
func (p *public) description() *web.Document {
	var document struct {
		Version    string                     `json:"openapi"`
		Info       json.RawMessage            `json:"info"`
		Servers    []map[string]string        `json:"servers"`
		Security   json.RawMessage            `json:"security"`
		Paths      map[string]json.RawMessage `json:"paths"`
		Components json.RawMessage            `json:"components"`
	}
	_ = json.Unmarshal(openAPI, &document) // the tests read it
	document.Servers = []map[string]string{{"url": p.Frame.URL}}
	if !p.Config.Server.Submissions {
		delete(document.Paths, "/submit")
		delete(document.Paths, "/submit/status")
	}
	body, _ := json.Marshal(document) // it has just been read
	return web.NewDocument(body, http.Header{"Content-Type": {"application/json"}, "Cache-Control": {"no-cache"}})
}
