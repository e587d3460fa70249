// Package durable tests what a fleet keeps: across stops, crashes and damage,
// under its bounds on history, and through backup, restore and repair.
//
// Its testdata holds a directory and a backup from before work and mail, with a kind of key that no version knows.
// Every later version must open both, and neither is made again.
package durable
