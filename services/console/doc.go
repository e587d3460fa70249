// Package console shows a fleet in a browser, and passes on an operator's orders.
// It serves the mesh alone: its Go API and its routes under /api/ may change.
//
// It is a client of the fleet, and owns nothing. While a page is open it keeps one
// watch, whatever the number of browsers, and asks the mesh a question again only
// when a fact may have changed the answer. With no page open it has no connection.
//
// A page shows the fleet as it is, or says that it is stale. When the console dies,
// the fleet does not notice.
//
// It answers only to localhost, IP addresses and the names that it is given, which stops DNS rebinding. It cannot be
// framed, and fetches nothing from elsewhere. Agents' text is never read as markup, and characters that reorder text
// are shown by number. The ledger records its orders as given by "console".
//
// It disconnects 15 s after the last page is closed or hidden. Until then, an idle fleet gets an empty frame every 3 s
// and one more every 30 s, and no fact. Beats make no facts, so no page shows the time of a live session's last beat.
package console
