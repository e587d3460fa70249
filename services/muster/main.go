// Muster tells you which agents are running, who holds what, and what happens
// when one dies. This command hosts the mesh and is its client.
package main

import (
	"os"

	"github.com/muster/muster/services/muster/internal/cli"
)

func main() { os.Exit(int(cli.Execute(os.Args[1:]))) }
