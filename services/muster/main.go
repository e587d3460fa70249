// Muster tells you which agents are running, who holds what, and what happens
// when one dies. This command hosts the mesh and is its client.
package main

import (
	"os"

	"github.com/muster/muster/services/muster/internal/logpipe"
)

func main() {
	code := execute(os.Args[1:])
	logpipe.Stdout.Flush()
	logpipe.Stderr.Flush()
	os.Exit(int(code))
}
