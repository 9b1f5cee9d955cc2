// Package authority makes the certificates with which the inspecting proxy
// answers an operator's own crawlers in a site's place.
package authority

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/pem"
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
