// Package wire is Muster's protocol as Go types: subjects, messages, error
// codes and limits. It does no I/O.
//
// Most programs want the SDK, package muster, which returns these types. Use
// wire directly to speak the protocol over a NATS connection of your own.
//
// In the comment of a type or an endpoint, the paragraphs after the first are its rules. `task generate` copies them
// into docs/reference, so they name fields as JSON does.
//
// JSON goes through go-json-experiment/json, the mirror of encoding/json/v2, because it matches names by case, refuses
// duplicates, and can say where a request is wrong.
package wire
