// Package socket lets a coding agent act in the session of the process that beats for it.
//
// That process, `muster run` or else `muster mcp`, serves a socket that only its user can reach, named
// after a process that the agent's hooks descend from. Hooks send their events to it, and `muster mcp`
// under a run relays its protocol to it. So the agent has one session, and a hook needs no address,
// credential or variable.
//
// A socket has one owner at a time, which is the agent's process, and follows one of its conversations. Codex starts
// a `muster mcp` for each, so a hook goes to the socket that has its conversation's id. An agent that the owner
// starts is a guest: the session leases its edits, and ignores all else.
//
// The server beats for subagents, and signs them out before its own session. If it is killed they are
// abandoned with it, under one name and so with one alarm.
package socket
