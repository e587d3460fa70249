// Package sdk tests the Go SDK against a real mesh.
package sdk
