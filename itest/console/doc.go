// Package console tests the console: its guards over plain HTTP, and its pages in headless Chromium.
package console
