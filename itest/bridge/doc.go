// Package bridge tests the bridges on a real mesh, against stand-ins that send
// what Synadia's specification and Herdr's source say that those programs send.
package bridge
