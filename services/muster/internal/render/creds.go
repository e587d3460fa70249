package render

import (
	"strings"

	"github.com/muster/muster/services/mesh/access"
)

// Credentials shows a table of credentials.
func (s *Screen) Credentials(all []access.Issued) {
	if len(all) == 0 {
		s.Line("No credentials. Make one with: muster creds issue --agent NAME")
		return
	}
	rows := []row{{"ID", "FOR", "ISSUED", "STATE"}}
	for _, c := range all {
		state := "valid"
		switch {
		case !c.RevokedAt.IsZero():
			state = "revoked"
		case c.ExpiresAt.IsZero():
		case c.ExpiresAt.Before(s.now):
			state = "expired"
		default:
			state = "valid until " + s.stamp(c.ExpiresAt)
		}
		user := c.String()
		if c.IsToken() {
			user += ", over HTTP"
		}
		rows = append(rows, row{c.ID, user, s.stamp(c.IssuedAt), state})
	}
	s.table(rows)
}

// Rules are the subjects that a user is allowed.
type Rules struct {
	access.User
	InboxPrefix string   `json:"inbox_prefix"`
	Publish     []string `json:"publish"`
	Subscribe   []string `json:"subscribe"`
}

// RulesOf returns a user's.
func RulesOf(user access.User) Rules {
	p := user.Permissions()
	return Rules{User: user, InboxPrefix: user.Inbox(), Publish: p.Pub.Allow, Subscribe: p.Sub.Allow}
}

// Rules shows them as a block of nats.conf, or as flags for nsc.
func (s *Screen) Rules(r Rules, nsc bool) {
	if nsc {
		s.Line("--allow-pub %s --allow-sub %s", nscList(r.Publish), nscList(r.Subscribe))
		return
	}
	s.Line("# Fleet %s, %s. Its inbox prefix is %s", r.Fleet, r.User, r.InboxPrefix)
	s.Line("permissions: {")
	list := func(name string, subjects []string) {
		s.Line("  %s: {allow: [", name)
		for _, subject := range subjects {
			s.Line("    %q", subject)
		}
		s.Line("  ]}")
	}
	list("publish", r.Publish)
	list("subscribe", r.Subscribe)
	s.Line("}")
}

// nscList returns one word that gives nsc the subjects, whether a shell reads it and removes its quotes, or $(...)
// passes them on. nsc reads the word as CSV, and so removes double quotes itself.
//
// Only single quotes keep a shell from expanding $JS, and CSV does not know them. So each stands in a field of its
// own: an empty one, which nsc drops, or through $(...) the subject ', which nothing uses.
func nscList(subjects []string) string {
	var fields, system []string
	for _, subject := range subjects {
		if strings.Contains(subject, "$") {
			system = append(system, subject)
		} else {
			fields = append(fields, `"`+subject+`"`)
		}
	}
	if len(system) > 0 {
		fields = append(fields, "'", strings.Join(system, ","), "'")
	}
	return strings.Join(fields, ",")
}
