// Generate writes schemas/, docs/reference/, the OpenAPI document and the other SDKs' types, from the tables of kinds
// and endpoints, package wire, the fleet file's keys, the metrics and the command tree. Run it with `task generate`.
//
// Descriptions are the first paragraphs of wire's doc comments, and the reference also has the later ones.
// What a Go type cannot say is in a field's schema tag, or in a directive:
//
//	//schema:is OPTIONS           on a type
//	//schema:given OPTIONS        on a type, in place of those, where a request has it
//	//schema:like TYPE            on a type: it has that one's options, or its fields have those of that one's
//	//schema:field NAME OPTIONS   on a struct or an endpoint: more for one field of it, or of its reply
//	//schema:rule JSON            on a struct: a schema that it must also fit, on as many lines as it takes
//	//schema:variant NAME JSON    on a struct: a narrower one, for the option as=NAME
//	//schema:fact OPTIONS         on a type of fact
//
// The options of a field or a type are min, max, default, const, pattern, not, enum, examples, unique, signed, as,
// lacks and name. Those that begin with "each." or "key." apply to a list's or a map's members. A bound may be any
// constant expression of package wire. The options of a fact are of (its kinds, if its name does not begin with
// one), state, as, removes and keeps.
package main

import (
	"errors"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
)

// outputs are generated files, and the directories in which every file is generated, but for a README.
var outputs = []string{"schemas", "docs/reference", "services/gateway/openapi", pythonWire, pythonCalls, typescriptDir}

// files has contents by their paths from the module's root.
type files map[string][]byte

func main() {
	generated, err := generate(".")
	if err == nil {
		err = generated.write(".")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func generate(root string) (files, error) {
	src, err := readSource(filepath.Join(root, "pkg", "wire"))
	if err != nil {
		return nil, err
	}
	schemas := newSchemas(src)
	generated := schemas.files()
	generated[openAPIFile] = schemas.openAPI()
	maps.Copy(generated, reference(schemas))
	maps.Copy(generated, python(schemas))
	maps.Copy(generated, schemas.typescript())
	return generated, errors.Join(src.problems...)
}

// read returns what an earlier run wrote.
func read(root string) (files, error) {
	found := files{}
	for _, dir := range outputs {
		err := fs.WalkDir(os.DirFS(root), dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && entry.Name() != "README.md" {
				found[path], err = os.ReadFile(filepath.Join(root, path))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (f files) write(root string) error {
	old, err := read(root)
	for path := range old {
		if f[path] == nil {
			err = errors.Join(err, os.Remove(filepath.Join(root, path)))
		}
	}
	for path, content := range f {
		err = errors.Join(err, os.WriteFile(filepath.Join(root, path), content, 0o644))
	}
	return err
}
