// Package run tests `muster run` from outside: the real binary, with real
// processes and terminals, against an embedded mesh.
package run
