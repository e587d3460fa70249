package console

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
)

// policy lets a page load only the console's own files, and makes the browser refuse to parse any text as markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; " +
	"trusted-types 'none'"

// assetTypes is not left to the machine's own table, which on Windows may call a script plain text.
var assetTypes = map[string]string{
	".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
}

func protect(header http.Header) {
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Frame-Options", "DENY")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
}

// serveAsset needs no token, since no file says anything about a fleet.
func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("file")
	kind, known := assetTypes[path.Ext(name)]
	if !known {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", kind)
	http.ServeFileFS(w, r, web, "web/"+name)
}

// checkSource refuses whatever another site may have caused. A name that is not
// known could be one which that site has pointed at this address.
func (c *Console) checkSource(r *http.Request) error {
	name := hostName(r.Host)
	_, notAddress := netip.ParseAddr(name)
	if notAddress != nil && name != "localhost" && !slices.ContainsFunc(c.config.Hosts, func(host string) bool {
		return hostName(host) == name
	}) {
		return fmt.Errorf("the console does not answer to the name %q; if it should, start muster with --console-host",
			name)
	}
	site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
	if site != "" && site != "same-origin" && site != "none" || origin != "" && !c.owns(origin, r.Host) {
		return errors.New(
			"the console refuses requests that come from another site; enter its address in the address bar")
	}
	return nil
}

// owns reports whether an origin is the console's. A proxy may have replaced the host.
func (c *Console) owns(origin, host string) bool {
	from, err := url.Parse(origin)
	if err != nil || from.Host == "" {
		return false
	}
	same := func(host string) bool { return strings.EqualFold(host, from.Host) }
	return same(host) || slices.ContainsFunc(c.config.Hosts, same)
}

func hostName(host string) string { return strings.ToLower((&url.URL{Host: host}).Hostname()) }

// admits compares digests, so that the time it takes does not tell even the token's length.
func (c *Console) admits(r *http.Request) bool {
	if !c.config.Locked() {
		return true
	}
	given, wanted := sha256.Sum256([]byte(r.Header.Get("Authorization"))),
		sha256.Sum256([]byte("Bearer "+c.config.Token))
	return c.config.Token != "" && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}
