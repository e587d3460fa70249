// Package durable tests what a fleet keeps: across stops, crashes and damage,
// under its bounds on history, and through backup, restore and repair.
package durable
