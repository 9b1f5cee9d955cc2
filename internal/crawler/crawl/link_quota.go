package crawl

import "github.com/doorstep-bot/doorstep/internal/domain/site"

const (
	freeLinkBytes        = 256 << 10
	linkBytesPerFileByte = 4
	maxLinkBytesPerPage  = 2 << 20
	// A listing's further addresses must also be in proportion to its compressed size.
	freeListingBytes     = 4 << 20
	linkBytesPerSentByte = 32
)

// linkQuota keeps what a file adds to the queue in proportion to its size. A
// short link under a long base is a long address.
type linkQuota struct{ bytes, used int }

func quotaFor(fileBytes int) linkQuota {
	return linkQuota{bytes: min(freeLinkBytes+linkBytesPerFileByte*fileBytes, maxLinkBytesPerPage)}
}

// earn makes room for one more entry of a listing.
func (q *linkQuota) earn(entryBytes, sentSoFar int) {
	q.bytes = min(q.bytes+linkBytesPerFileByte*entryBytes, freeListingBytes+linkBytesPerSentByte*sentSoFar)
}

// resolve reports false for a link that is no address, and while there is no room left.
func (q *linkQuota) resolve(base site.URL, link string) (u site.URL, ok bool) {
	if q.used >= q.bytes {
		return u, false
	}
	u, err := base.Resolve(link)
	q.used += len(u.Host) + len(u.Target)
	return u, err == nil
}
