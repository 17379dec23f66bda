package cluster

import (
	"bytes"
	"compress/flate"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

const (
	signatureBytes = sha256.Size

	// peerHeader marks a call from another member: when it was made, for whom, and a signature.
	peerHeader = "Eddy-Node"
	// digestHeader has the length and SHA-256 of the body of a call between partitions. The signature covers it.
	digestHeader = "Eddy-Digest"
	// maxSkew is how far members' clocks may differ.
	maxSkew = 5 * time.Minute
)

// A key is what the members of one cluster share.
type key []byte

func newKey(secret, cluster string, rounds int) key {
	k, _ := pbkdf2.Key(sha256.New, secret, []byte("eddy cluster "+cluster), rounds, signatureBytes) // It fails only on other sizes.
	return k
}

func (k key) sign(text string) []byte {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func (k key) verify(signature []byte, text string) bool { return hmac.Equal(signature, k.sign(text)) }

// seal returns v as packed JSON after its signature. Kafka keeps all members' bids and rosters in one record.
func (k key) seal(v any) []byte {
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.BestSpeed)
	_ = json.NewEncoder(w).Encode(v) // Bids and rosters are strings and numbers.
	_ = w.Close()
	return append(k.sign(packed.String()), packed.Bytes()...)
}

// open reports whether a member has sealed it.
func (k key) open(sealed []byte, v any) bool {
	return len(sealed) > signatureBytes && k.verify(sealed[:signatureBytes], string(sealed[signatureBytes:])) &&
		json.NewDecoder(flate.NewReader(bytes.NewReader(sealed[signatureBytes:]))).Decode(v) == nil
}

func callText(r *http.Request, at int64, client string) string {
	return fmt.Sprintf("call %d %q %s %q %q", at, client, r.Method, r.URL.Path, r.Header.Get(digestHeader))
}

// signCall marks a call as this member's, on behalf of a client's address.
func (k key) signCall(r *http.Request, client string) {
	at := time.Now().Unix()
	r.Header.Set(peerHeader, fmt.Sprintf("%d %q %x", at, client, k.sign(callText(r, at, client))))
}

// caller returns the client on whose behalf a member has made a call, if one has.
func (k key) caller(r *http.Request) (client string, ok bool) {
	var at int64
	var text string
	_, err := fmt.Sscanf(r.Header.Get(peerHeader), "%d %q %s", &at, &client, &text)
	signature, _ := hex.DecodeString(text)
	return client, err == nil && time.Since(time.Unix(at, 0)).Abs() < maxSkew && k.verify(signature, callText(r, at, client))
}
