package link

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

var violation = regexp.MustCompile(`(?i)violation for (publish|subscription) to "([^"]*)"`)

// Denial is the server's refusal of a subject. It matches [nats.ErrPermissionViolation].
type Denial struct {
	Subject string
	// Inbox is set if it was the subscription to replies, so that no reply can come at all.
	Inbox bool
}

// Denied returns what an error that NATS reported says was refused, or nil.
func Denied(err error) *Denial {
	if !errors.Is(err, nats.ErrPermissionViolation) {
		return nil
	}
	match := violation.FindStringSubmatch(err.Error())
	if match == nil {
		return nil
	}
	return &Denial{
		Subject: match[2], Inbox: !strings.EqualFold(match[1], "publish") && strings.HasPrefix(match[2], "_INBOX"),
	}
}

func (d *Denial) Error() string {
	if d.Inbox {
		return fmt.Sprintf(
			"permission denied: these credentials may not listen on %s; give the inbox prefix that they allow, "+
				"such as --inbox-prefix _INBOX_<fleet>.<agent>", d.Subject)
	}
	return fmt.Sprintf(
		"permission denied: these credentials may not use %s; check the fleet and the agent, or use others", d.Subject)
}

// Unwrap returns [nats.ErrPermissionViolation].
func (d *Denial) Unwrap() error { return nats.ErrPermissionViolation }

// Probe returns a [*Denial] if the connection may not send to a subject, or hear a reply.
// It sends an empty message with no reply subject, so name one for which that does nothing.
func Probe(conn *nats.Conn, subject string) error {
	if !conn.AuthRequired() {
		return nil
	}
	inbox := conn.NewInbox() + ".*"
	replies, err := conn.ChanSubscribe(inbox, make(chan *nats.Msg))
	if err != nil {
		return err
	}
	if err := errors.Join(conn.Publish(subject, nil), replies.Unsubscribe(),
		conn.FlushTimeout(5*time.Second)); err != nil {
		return err
	}
	if denial := Denied(conn.LastError()); denial != nil && (denial.Subject == subject || denial.Subject == inbox) {
		return denial
	}
	return nil
}

// Refused reports whether err is the server's refusal of the credentials themselves.
func Refused(err error) bool {
	return errors.Is(err, nats.ErrAuthorization) || errors.Is(err, nats.ErrAuthRevoked) ||
		errors.Is(err, nats.ErrAuthExpired) || errors.Is(err, nats.ErrAccountAuthExpired) ||
		errors.Is(err, nats.ErrNkeysNotSupported)
}
