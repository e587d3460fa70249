// Package gateway tests the HTTP API of the real binary, as curl, a proxy and a generated client meet it.
package gateway
