// Package coding tests muster mcp, hook and setup, with stand-ins for the coding agents.
package coding
