package crawl

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/store/frontier"
)

// CrawlClaimed makes one visit without a dispatcher.
func (c *Crawler) CrawlClaimed(ctx context.Context, claim frontier.Claim) {
	crawl := c.newSiteCrawl(claim, endOfTime)
	crawl.visit.Run(ctx, time.Now(), crawl.work)
}
