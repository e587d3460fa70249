// Package muster is the Go SDK for Muster.
//
// A [Client] is a connection to one fleet. [Client.Open] starts a [Session],
// which beats by itself until it is closed. A session takes a [Lease], whose
// context ends as soon as it can no longer be trusted, and before anyone else
// can be granted it. [Client.Watch] keeps an exact [View] of the fleet.
//
// Every call is retried until its context ends, for a minute at most, and a
// mutation takes effect once however often it is sent. Everything here is safe
// for concurrent use.
package muster
