// Package access says who may do what on NATS, and keeps the keys with which
// `muster up --auth` enforces that. It serves the mesh alone, and its API may change.
//
// Enforcement is all NATS's own: a credential is a user JWT whose permissions
// are [User.Permissions], and each fleet is an account. Only seeds and the list of
// what was issued are stored. The operator's and the accounts' JWTs are made from them as needed.
package access
