package handlers

import (
	"net/http"
	"net/netip"

	"github.com/doorstep-bot/doorstep/internal/identity"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/templates"
)

// verdict has a null Ours when nobody can tell.
type verdict struct {
	IP     netip.Addr      `json:"ip"`
	Ours   *bool           `json:"ours"`
	Reason identity.Answer `json:"reason,omitempty"`
	Others []verdict       `json:"others,omitempty"`
}

func verdictOn(checked templates.Checked) verdict {
	if checked.Answer == identity.Unknown || checked.Answer == identity.Unconfigured {
		return verdict{IP: checked.Address, Reason: checked.Answer}
	}
	return verdict{IP: checked.Address, Ours: new(checked.Answer == identity.Ours)}
}

func (p *public) verify(w http.ResponseWriter, r *http.Request) {
	form, ok := p.readEither(w, r, web.MaxFormBytes)
	if !ok {
		return
	}
	view := p.View(r)
	if !form.Values.Has("ip") && !web.WantsJSON(r) {
		p.Render(w, r, http.StatusOK, templates.Verify(view, form, nil))
		return
	}
	addresses := identity.AddressesIn(form.Values.Get("ip"))
	if len(addresses) == 0 {
		form.Refuse("ip", "problem_no_ip")
	}
	lookUps := 0
	if view.Policy.Bot.ReverseDNS != "" {
		lookUps = 1
	}
	var results []templates.Checked
	status := p.save(w, r, &form, p.tools, lookUps, func() error {
		for _, address := range addresses {
			results = append(results, templates.Checked{Address: address, Answer: identity.Check(r.Context(), view.Policy.Bot, p.Resolver, address)})
		}
		return nil
	})
	switch {
	case !form.OK():
		p.Reject(w, r, status, form, templates.Verify(view, form, nil))
	case web.WantsJSON(r):
		answer := verdictOn(results[0])
		for _, other := range results[1:] {
			answer.Others = append(answer.Others, verdictOn(other))
		}
		web.JSON(w, http.StatusOK, answer)
	default:
		p.Render(w, r, http.StatusOK, templates.Verify(view, form, results))
	}
}
