// Package guard has the checks that everything on the HTTP address makes of a request.
package guard

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Rules say who may use the HTTP address.
type Rules struct {
	// Token is an operator's. A caller needs one whenever Locked reports true.
	Token  string
	Locked func() bool
	// Hosts are the names by which callers reach it, besides localhost and IP
	// addresses. Each has a port if a browser's address has one.
	Hosts []string
}

// CheckHost refuses a name that is not known, which another site could have pointed at this address.
func (g Rules) CheckHost(r *http.Request) error {
	name := hostName(r.Host)
	_, notAddress := netip.ParseAddr(name)
	known := slices.ContainsFunc(g.Hosts, func(host string) bool { return hostName(host) == name })
	if notAddress != nil && name != "localhost" && !known {
		return fmt.Errorf("muster does not answer to the name %q; if it should, start it with --console-host", name)
	}
	return nil
}

// CheckSource refuses whatever another site may have caused.
func (g Rules) CheckSource(r *http.Request) error {
	if err := g.CheckHost(r); err != nil {
		return err
	}
	site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
	if site != "" && site != "same-origin" && site != "none" || origin != "" && !g.owns(origin, r.Host) {
		return errors.New("muster refuses requests that come from another site; enter its address in the address bar")
	}
	return nil
}

// owns reports whether an origin is this address's. A proxy may have replaced the host.
func (g Rules) owns(origin, host string) bool {
	from, err := url.Parse(origin)
	if err != nil || from.Host == "" {
		return false
	}
	same := func(host string) bool { return strings.EqualFold(host, from.Host) }
	return same(host) || slices.ContainsFunc(g.Hosts, same)
}

func hostName(host string) string { return strings.ToLower((&url.URL{Host: host}).Hostname()) }

// Admits reports whether a request has the operator's token, or needs none.
func (g Rules) Admits(r *http.Request) bool { return g.HasToken(r) || !g.Locked() }

// HasToken reports whether a request has the operator's token. It compares
// digests, so that the time it takes does not tell even the token's length.
func (g Rules) HasToken(r *http.Request) bool {
	given, wanted := sha256.Sum256([]byte(Bearer(r))), sha256.Sum256([]byte(g.Token))
	return g.Token != "" && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}

// Bearer returns a request's token, or "".
func Bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// IsJSON reports whether a request says that its body is. No form can send
// this type, so it stops even a browser that names no origin.
func IsJSON(r *http.Request) bool {
	kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return kind == "application/json"
}
