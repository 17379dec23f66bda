// Package console serves the web console's files, which `npm run build` in web/ writes to dist.
//
// They hold no data, so they need no token. A file under /assets/ has its content's hash in its name and
// is cached for good. Every other path gets the one page, never cached, whose script reads the path.
package console

import (
	"bytes"
	"crypto/rand"
	"embed"
	"io/fs"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzhttp"
)

var (
	//go:embed all:dist/assets
	assets embed.FS
	//go:embed dist/index.html
	page []byte
)

const (
	policyHeader = "Content-Security-Policy"
	// nonceMark is where the page wants its nonce.
	nonceMark = "STYLE_NONCE"
)

// Handler answers GET and HEAD. It adds to the content security policy that the answer already has.
func Handler() http.Handler {
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/assets/") {
			serveAsset(w, r)
		} else {
			servePage(w)
		}
	}))
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := "dist" + r.URL.Path
	if info, err := fs.Stat(assets, name); err != nil || info.IsDir() {
		http.Error(w, "this version of the console has no such file: reload the page", http.StatusNotFound)
		return
	}
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	http.ServeFileFS(w, r, assets, name)
}

// servePage gives the page a nonce, because its components and editor write style elements.
// It is for styles only: no inline script can run.
func servePage(w http.ResponseWriter) {
	nonce := rand.Text()
	w.Header().Set(policyHeader, w.Header().Get(policyHeader)+"; style-src 'self' 'nonce-"+nonce+"'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = w.Write(bytes.ReplaceAll(page, []byte(nonceMark), []byte(nonce)))
}
