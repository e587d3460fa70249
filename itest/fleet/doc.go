// Package fleet tests the fleet file from outside: the real binary against an embedded mesh.
package fleet
