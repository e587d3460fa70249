package main

import (
	"bytes"
	"testing"
)

func TestSchemasAndReferenceAreAsTheCodeWouldGenerateThem(t *testing.T) {
	const root = "../../../.."
	generated, err := generate(root)
	if err != nil {
		t.Fatal(err)
	}
	stored, err := read(root)
	if err != nil {
		t.Fatal(err)
	}
	for path, content := range generated {
		if !bytes.Equal(content, stored[path]) {
			t.Errorf("%s is stale; run: task generate", path)
		}
		delete(stored, path)
	}
	for path := range stored {
		t.Errorf("%s is not generated any more; run: task generate", path)
	}
}
