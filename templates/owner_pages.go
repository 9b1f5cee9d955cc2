package templates

import (
	"net/url"

	"github.com/doorstep-bot/doorstep/store/pages"
)

// PagesPath follows an owner's private link.
const PagesPath = "/pages"

// The fields of an owner's list of stored pages.
const (
	SearchField = "q"
	AfterField  = "after"
	TickedField = "urls"
)

const deleteAction = "delete"

// StoredPages is one part of the list of a site's stored pages, as its owner sees it.
type StoredPages struct {
	*Owner
	// Path is that of the owner's private link.
	Path string
	// IsListed is false where the owner is told nothing of stored pages.
	IsListed bool
	// HasAny is about the whole list, whatever was searched for.
	HasAny bool
	pages.OwnersList
}

// IsOffered is true after a deletion too, which may have taken the last page.
func (s *StoredPages) IsOffered(v View) bool { return offersPages(v, s.HasAny) || s.Excluding != nil }

// offersPages goes by the owner's own list where the built-in crawler is off. Whether the
// store has any page at all could tell of a legal hold.
func offersPages(v View, hasAny bool) bool { return v.Policy.IsBuiltIn() || hasAny }

// PlaceInList keeps those of a form's fields that say which part of the list it was on.
func PlaceInList(form Form) url.Values {
	place := url.Values{}
	for _, name := range []string{SearchField, AfterField} {
		if value := form.Values.Get(name); value != "" {
			place.Set(name, value)
		}
	}
	return place
}

// listAt is the address of a part of the list, below the private link at path.
func (o *Owner) listAt(path string, place url.Values) string {
	if len(place) == 0 {
		return path + PagesPath + o.query()
	}
	return path + PagesPath + o.query() + "&" + place.Encode()
}

// NextPath leads to the part after this one.
func (s *StoredPages) NextPath(form Form) string {
	place := PlaceInList(form)
	place.Set(AfterField, s.Next)
	return s.listAt(s.Path, place)
}

func (s *StoredPages) firstPath(form Form) string {
	place := PlaceInList(form)
	place.Del(AfterField)
	return s.listAt(s.Path, place)
}

// pageOf is the page that a posted form was on.
func (o *Owner) pageOf(v View, form Form) string {
	if form.Values.Get("action") == deleteAction {
		return o.listAt(v.Here, PlaceInList(form))
	}
	return v.Here + o.query()
}
