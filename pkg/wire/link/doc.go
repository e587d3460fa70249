// Package link carries the protocol over a NATS connection. It serves the mesh
// and its SDK alone, and its API may change.
//
// # Which server, and as whom
//
// A flag wins over --context, that over a variable, and a variable over MUSTER_CONTEXT. In the SDK, the fields of
// Config stand for the flags. Only one context is read, and never the one that the nats command has selected.
//
//   - The credential comes whole from one place, except that a context's user may take NATS_PASSWORD. A user without a
//     password is a token.
//   - A user, token or NKey is used only if there is no credentials file and none in the URL. Beside a client's
//     certificate, their variables also need MUSTER_TLS_LOGIN=true.
//   - If NATS_URL names another server than --context does, no variable is used. If it names another than --server, its
//     user, token, NKey and TLS first are not. MUSTER_CONTEXT is used only for a server that its context names.
//   - A run or a replica hands the result down in the variables, so a nested command is the same user on the same
//     server. An agent's creds in a fleet file, or a credential in its env, replaces its host's user, token or NKey.
//   - A context's JetStream settings are ignored. One that needs nsc, a bare JWT, a proxy, Windows's certificate store
//     or a reference such as op:// is refused.
//
// # Leaving a server
//
// A paused server keeps its connections open, so only an unanswered ping reveals it. One that takes over 0.75 s to
// answer a ping while a request waits is taken for frozen. The SDK's [Mover] also leaves a server after 0.5 s without
// an answer from the mesh, or after 10 s while its beats are answered. A request is sent again after 2 s.
package link
