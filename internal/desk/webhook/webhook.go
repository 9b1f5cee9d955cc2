// Package webhook tells the operator's own endpoint about cases and unusual
// opt-outs. It sends nothing that a requester wrote, not even the addresses.
package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/logbook"
)

const (
	timeout = 10 * time.Second
	// With the waits below, about two days of trying.
	maxAttempts = 55
)

func retryAfter(attempts int) time.Duration {
	return min(15*time.Second<<min(attempts, 10), logbook.LongestRetry)
}

// Sender delivers announcements at least once.
type Sender struct {
	store                *store.Store
	endpoint, consoleURL string
	burst                int
	client               *http.Client
}

// New makes a sender. consoleURL includes /staff.
func New(st *store.Store, endpoint, consoleURL string, burst int, resolver *net.Resolver) *Sender {
	return &Sender{store: st, endpoint: endpoint, consoleURL: consoleURL, burst: burst, client: &http.Client{
		Timeout:       timeout,
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Resolver: resolver}).DialContext, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Send delivers what is due, and stops at the first failure.
func (s *Sender) Send(ctx context.Context) error {
	if err := errors.Join(s.store.Cases.AnnounceDue(ctx), s.store.Exclusions.AnnounceBurst(ctx, int64(s.burst))); err != nil {
		return err
	}
	for {
		announcement, err := s.store.Logbook.ClaimAnnouncement(ctx, retryAfter)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		if err == nil {
			err = s.post(ctx, announcement)
		}
		if err == nil || announcement.Attempts+1 >= maxAttempts {
			err = errors.Join(err, s.store.Logbook.SettleAnnouncement(ctx, announcement.ID))
		}
		if err != nil {
			return err
		}
	}
}

func (s *Sender) post(ctx context.Context, a logbook.Announcement) error {
	message, err := s.describe(ctx, a)
	if err != nil {
		return err
	}
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.endpoint, bytes.NewReader(body))
	if err != nil {
		return err
	}
	key, err := s.store.Keys.WebhookKey(ctx)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	sign(request.Header, key, a.PublicID(), s.store.Now(), body)
	response, err := s.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // the address often holds a secret, and this error is logged
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the endpoint answered %d", response.StatusCode)
	}
	return nil
}

// Secret spells a key as the libraries for Standard Webhooks take it.
func Secret(key []byte) string { return "whsec_" + base64.StdEncoding.EncodeToString(key) }

// sign adds the headers of Standard Webhooks 1.0. A retry has the same ID and a new time.
func sign(header http.Header, key []byte, id int64, now time.Time, body []byte) {
	name, stamp := fmt.Sprint("msg_", id), fmt.Sprint(now.Unix())
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(name + "." + stamp + "."))
	mac.Write(body)
	header.Set("Webhook-Id", name)
	header.Set("Webhook-Timestamp", stamp)
	header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
}
