// Package console tests the console: its guards over plain HTTP, and its pages in a headless browser.
//
// The browser is Chromium, which needs chromedriver on the PATH, or Firefox if MUSTER_BROWSER=firefox.
// If MUSTER_SCREENSHOTS names a directory, the tests save pictures there.
package console
