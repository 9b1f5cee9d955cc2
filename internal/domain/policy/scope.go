package policy

// InScope reports whether a site is crawled at all. Unless the scope is the web, it needs a seed.
func (c Crawl) InScope(seeded bool) bool { return seeded || c.Scope == ScopeWeb }
