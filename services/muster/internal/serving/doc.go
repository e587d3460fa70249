// Package serving is the loop of every command that stays up to run another
// command again and again: for each item, monitor or message.
//
// [Run] keeps a session open, through outages, expiry and abandonment, until a
// signal or an operator ends it. [Server.Execute] runs the command once, under
// a guard (see package proc), so that it runs only while that session can be
// trusted, even if this process is paused or killed.
package serving
