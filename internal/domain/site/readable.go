package site

// Readable spells an address as its owner would, and as its rule is spelt: without scheme, port or www.
func (u URL) Readable() string { return Rule{Site: u.Site, Path: u.Target}.Readable() }
