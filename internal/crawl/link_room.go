package crawl

import "github.com/doorstep-bot/doorstep/internal/site"

const (
	freeLinkBytes        = 256 << 10
	linkBytesPerFileByte = 4
	maxLinkBytesPerPage  = 2 << 20
)

// linkRoom keeps what a file adds to the queue in proportion to its size. A
// short link under a long base is a long address.
type linkRoom struct{ bytes int }

func roomForLinks(fileBytes int) linkRoom {
	return linkRoom{min(freeLinkBytes+linkBytesPerFileByte*fileBytes, maxLinkBytesPerPage)}
}

func (r *linkRoom) earn(fileBytes int) { r.bytes += linkBytesPerFileByte * fileBytes }

// resolve reports false for a link that is no address, and once there is no room left.
func (r *linkRoom) resolve(base site.URL, link string) (u site.URL, ok bool) {
	if r.bytes <= 0 {
		return u, false
	}
	u, err := base.Resolve(link)
	r.bytes -= len(u.Host) + len(u.Target)
	return u, err == nil
}
