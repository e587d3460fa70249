// Package secure tests credentials, confinement, TLS and fair limits, on real servers.
package secure
