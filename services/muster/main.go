// Muster tells you which agents are running, who holds what, and what happens
// when one dies. This command hosts the mesh and is its client.
package main

import "os"

func main() {
	os.Exit(int(execute(os.Args[1:])))
}
