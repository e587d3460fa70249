// This is no Go code. The file keeps `go vet ./...` and its like out of node_modules, where some packages ship Go.
module github.com/muster/muster/pkg/typescript
