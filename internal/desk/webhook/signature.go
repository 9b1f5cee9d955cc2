package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"time"
)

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
