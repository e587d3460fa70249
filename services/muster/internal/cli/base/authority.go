package base

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/exit"
)

// Authority gives orders: a [muster.Client] as the operator, or a [muster.Actor] as its agent.
type Authority interface {
	CancelItem(context.Context, wire.ItemOrder) (wire.Item, error)
	RetryItem(context.Context, wire.ItemOrder) (wire.Item, error)
	SkipItem(context.Context, wire.ItemOrder) (wire.Item, error)
	EditItem(context.Context, wire.EditRequest) (wire.Item, error)
	Pause(context.Context, wire.PauseRequest) (wire.PauseReply, error)
	Resume(context.Context, wire.PauseRequest) (wire.PauseReply, error)
	Kill(context.Context, wire.KillRequest) (wire.SessionsReply, error)
	Retire(context.Context, wire.RetireRequest) (wire.SessionsReply, error)
}

// ErrOlderMesh means that the mesh was built before goals were.
var ErrOlderMesh = errors.New("the mesh is too old for this; upgrade it")

// OperatorOnly makes cmd refuse inside a session. That stops an agent's mistake;
// only NATS permissions on the admin subjects stop one that means it.
func OperatorOnly(cmd *cobra.Command) *cobra.Command {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := RefuseInSession(cmd.CommandPath()); err != nil {
			return err
		}
		return run(cmd, args)
	}
	return cmd
}

// RefuseInSession is the check of [OperatorOnly], for a command of which only one form is the operator's.
func RefuseInSession(command string) error {
	if !InSession() {
		return nil
	}
	return exit.Error{Code: exit.Denied, Err: fmt.Errorf(
		"%q is for an operator, and this is an agent's session (MUSTER_SESSION is set); ask an operator to run it",
		command)}
}

// InSession reports whether the command runs inside a session.
func InSession() bool { return os.Getenv("MUSTER_SESSION") != "" }

// OrderWork gives an order about items within --timeout: inside a session as its agent, and elsewhere as the
// operator. Where [OperatorOnly] would refuse, the agent's refusal stands, whatever the credentials allow.
func OrderWork[Reply any](
	ctx context.Context, in *Invocation, order func(context.Context, Authority) (Reply, error),
) (Reply, error) {
	return give(ctx, in, order, !InSession())
}

// OrderSession is [OrderWork] for a kill or a retirement. What the agent may not do, it tries as the operator, since
// a session may stop any other if its credentials allow that, or if the mesh asks for none.
func OrderSession[Reply any](
	ctx context.Context, in *Invocation, order func(context.Context, Authority) (Reply, error),
) (Reply, error) {
	return give(ctx, in, order, true)
}

func give[Reply any](
	ctx context.Context, in *Invocation, order func(context.Context, Authority) (Reply, error), orOperator bool,
) (reply Reply, _ error) {
	actor, refusal := in.lead(ctx)
	ctx, cancel := in.Bound(ctx, 0)
	defer cancel()
	if refusal == nil {
		reply, refusal = order(ctx, actor)
		if !errors.Is(refusal, muster.ErrDenied) {
			return reply, refusal
		}
	}
	if orOperator {
		reply, err := order(ctx, in.Client)
		if !errors.Is(err, muster.ErrDenied) || errors.Is(refusal, muster.ErrNoSession) {
			return reply, err
		}
	}
	if errors.Is(refusal, muster.ErrDenied) || errors.Is(refusal, muster.ErrUnavailable) {
		return reply, refusal
	}
	// It wraps no code, since a caller would take that to be about the order's target.
	return reply, exit.Error{Code: exit.Denied, Err: errors.New(
		"this session cannot give the order, so ask an operator: " + refusal.Error())}
}

// lead returns the session that gives this command's orders, or why none can.
func (in *Invocation) lead(ctx context.Context) (*muster.Actor, error) {
	if in.actor != nil {
		return in.actor, nil
	}
	ctx, cancel := in.Bound(ctx, 0)
	defer cancel()
	actor, err := in.Acting(ctx)
	if err != nil {
		return nil, err
	}
	if err := in.CheckUpgraded(ctx); err != nil {
		return nil, err
	}
	in.actor = actor
	return actor, nil
}

// Acting returns the live session that this command runs in. It prefers the attempt's, which a detached run inside
// that may have outlived.
func (in *Invocation) Acting(ctx context.Context) (*muster.Actor, error) {
	if attempt, err := in.SurroundingAttempt(); err == nil && in.checkLive(ctx, attempt.Actor()) == nil {
		return attempt.Actor(), nil
	}
	actor, err := in.Surrounding(ctx)
	if err != nil {
		return nil, err
	}
	return actor, in.checkLive(ctx, actor)
}

// checkLive asks beforehand, since an order's own refusal would not tell an ended giver from an ended target.
func (in *Invocation) checkLive(ctx context.Context, actor *muster.Actor) error {
	session, err := in.FindSession(ctx, wire.SessionRequest{Session: actor.ID()})
	if err == nil && !session.Live() {
		return wire.Errorf(muster.ErrNotLive, "the surrounding session is not live: it ended as %s", session.Reason)
	}
	return err
}

// CheckUpgraded returns [ErrOlderMesh] where a newer request would only go unanswered.
func (in *Invocation) CheckUpgraded(ctx context.Context) error {
	status, err := in.Status(ctx)
	if leases, held := status.Roles[wire.ServiceLeases]; held && leases.Format < ledger.TeamsFormat {
		return ErrOlderMesh
	}
	return err
}
