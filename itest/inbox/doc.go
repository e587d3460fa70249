// Package inbox tests messages through the SDK, the protocol and the binary.
package inbox
