// Package channels tests channels, and mail to the operator, through the SDK and the binary.
package channels
