// Package console shows a fleet in a browser, and passes on an operator's orders.
// It serves the mesh alone: its Go API and its routes under /api/ may change.
//
// It is a client of the fleet, and owns nothing. While a page is open it keeps one
// watch, whatever the number of browsers, and asks the mesh a question again only
// when a fact may have changed the answer. With no page open it has no connection.
//
// A page shows the fleet as it is, or says that it is stale. When the console dies,
// the fleet does not notice.
package console
