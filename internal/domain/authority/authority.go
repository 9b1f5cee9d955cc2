// Package authority makes the certificates with which the inspecting proxy
// answers an operator's own crawlers in a site's place.
package authority

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"net"
	"sync"
	"time"
)

const (
	rootYears = 10
	// Certificates start this early, for crawlers whose clocks are behind.
	clockSlack = 24 * time.Hour
)

// Root is an authority as it is stored: its certificate and its private key, in DER.
type Root struct{ Certificate, Key []byte }

// NewRoot makes an authority that can vouch for servers, and for no further authority.
func NewRoot(now time.Time) (Root, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Root{}, err
	}
	template := &x509.Certificate{
		// Trust stores find an authority by its name, so no two may share one.
		Subject:   pkix.Name{CommonName: "Doorstep inspecting proxy " + rand.Text()[:8]},
		NotBefore: now.Add(-clockSlack), NotAfter: now.AddDate(rootYears, 0, 0),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true,
		KeyUsage: x509.KeyUsageCertSign, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	var root Root
	root.Certificate, err = x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return Root{}, err
	}
	root.Key, err = x509.MarshalECPrivateKey(key)
	return root, err
}

// PEM is the certificate alone, for crawlers to trust.
func (r Root) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Certificate})
}

// Fingerprint is the certificate's SHA-256.
func (r Root) Fingerprint() string {
	sum := sha256.Sum256(r.Certificate)
	return hex.EncodeToString(sum[:])
}

const (
	// A site's certificate is made again when half of this has passed.
	siteLife       = 7 * 24 * time.Hour
	mostRemembered = 4096
)

// Issuer signs certificates for sites.
type Issuer struct {
	// Authority is the root's certificate.
	Authority        *x509.Certificate
	rootKey, siteKey *ecdsa.PrivateKey

	mu     sync.Mutex
	byHost map[string]issued
}

type issued struct {
	certificate *tls.Certificate
	renewAt     time.Time
}

// NewIssuer fails if the stored authority is damaged.
func NewIssuer(root Root) (*Issuer, error) {
	certificate, err := x509.ParseCertificate(root.Certificate)
	if err != nil {
		return nil, fmt.Errorf("the proxy's authority is damaged: %w", err)
	}
	rootKey, err := x509.ParseECPrivateKey(root.Key)
	if err != nil {
		return nil, fmt.Errorf("the key of the proxy's authority is damaged: %w", err)
	}
	siteKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	return &Issuer{Authority: certificate, rootKey: rootKey, siteKey: siteKey, byHost: map[string]issued{}}, err
}

// Issue returns a certificate for one host name or IP address.
func (i *Issuer) Issue(host string, now time.Time) (*tls.Certificate, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	// One that is due later than a new one would be is from a clock that was ahead.
	if known := i.byHost[host]; now.Before(known.renewAt) && known.renewAt.Sub(now) < siteLife/2+clockSlack {
		return known.certificate, nil
	}
	der, err := x509.CreateCertificate(rand.Reader, templateFor(host, now), i.Authority, i.siteKey.Public(), i.rootKey)
	if err != nil {
		return nil, err
	}
	if len(i.byHost) >= mostRemembered {
		clear(i.byHost)
	}
	certificate := &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: i.siteKey}
	i.byHost[host] = issued{certificate: certificate, renewAt: now.Add(siteLife / 2)}
	return certificate, nil
}

func templateFor(host string, now time.Time) *x509.Certificate {
	template := &x509.Certificate{
		Subject:   pkix.Name{Organization: []string{"Doorstep inspecting proxy"}},
		NotBefore: now.Add(-clockSlack), NotAfter: now.Add(siteLife),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if address := net.ParseIP(host); address != nil {
		template.IPAddresses = []net.IP{address}
		return template
	}
	template.DNSNames = []string{host}
	return template
}
