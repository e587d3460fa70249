// Package compat holds today's code to what was released. It has no API.
//
// testdata/release.tar.gz is the released source, kept here so that no check depends on a clone's history:
//
//	git archive --format=tar.gz -9 9fea69d go.mod go.sum pkg services schemas itest/mustertest ':!*_test.go'
//
// testdata/format1.tar.gz is a data directory, a backup and credentials that the released binary wrote. It stands
// for what people already have, so it is never made again. The tests that open it run by default. The others need
// MUSTER_RELEASE to name a directory with that source and its binary, as `task compat` does.
//
// State is described once, as parts that are written and later used. Each test changes versions between the two.
// A new kind of state needs a part in addedParts, or in teamsParts if it raises the format, and a test fails
// until it has one.
//
// These tests use only the binaries, the protocol and the public packages, so they outlast a move of any other code.
package compat
