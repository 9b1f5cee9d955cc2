package authority

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"sync"
	"time"
)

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
	if known := i.byHost[host]; now.Before(known.renewAt) {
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
