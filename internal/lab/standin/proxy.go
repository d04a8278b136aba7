package standin

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"math/big"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
)

// serveProxy never dials the host that it is asked for: a tunnel can only end at the APIs.
func (l *Lab) serveProxy(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Method == http.MethodConnect && (r.Host == l.apiAddr || strings.HasSuffix(r.Host, "."+domain+":443")):
		l.tunnel(w)
	case r.Method == http.MethodPost && !r.URL.IsAbs() && r.URL.Path == "/az":
		l.serveAz(w, r)
	default:
		l.mu.Lock()
		l.turnedAway = append(l.turnedAway, r.Method+" "+r.Host)
		l.mu.Unlock()
		http.Error(w, "the lab's proxy reaches only the lab", http.StatusForbidden)
	}
}

// TurnedAway lists the attempts to reach anything but the stand-in through its proxy.
func (l *Lab) TurnedAway() []string {
	defer l.enter()()
	return slices.Clone(l.turnedAway)
}

func (l *Lab) tunnel(w http.ResponseWriter) {
	api, err := net.Dial("tcp", l.apiAddr)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer api.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(api, buffered)
		_ = api.Close()
	}()
	_, _ = io.Copy(client, api)
}

// newCertificates makes one self-signed certificate, which is both the authority and the server's.
func newCertificates() ([]byte, tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, tls.Certificate{}, err
	}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "tftriage lab"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(48 * time.Hour),
		IsCA: true, BasicConstraintsValid: true,
		KeyUsage:    x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		DNSNames:    []string{"localhost", "*." + vaultSuffix, directoryHost},
	}
	for _, service := range storageServices() {
		template.DNSNames = append(template.DNSNames, "*."+service+"."+storageSuffix)
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, tls.Certificate{}, err
	}
	encoded := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	return encoded, tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, nil
}
