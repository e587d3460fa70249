// Package manual tests that the manual stays short and that its links lead somewhere. The commands that its pages show
// are run by the packages whose subject they are, through rig.Guide.
package manual
