// Package agents tests Muster with the real Claude Code and Codex, at the versions in package.json. Run it
// with `task agents`, which installs them into a temporary directory; without that, its tests are skipped.
//
// They are only ever programs under test. Each has an empty environment, a temporary home and a scripted
// model, in namespaces whose only network is loopback and whose processes all end with the tests.
package agents
