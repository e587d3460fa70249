package check

import (
	"errors"
	"fmt"
)

// ErrNoEvidence means that a checker found nothing wrong, and too little to judge by.
var ErrNoEvidence = errors.New("no evidence")

// Checker judges one promise.
type Checker struct {
	Name  string
	Check func(*Evidence) error
}

// All lists the checkers: those of the promises, of liveness and of the counter, and the three models.
func All() []Checker {
	return []Checker{
		{"P1_SessionsEndOnce", SessionsEndOnce},
		{"P2_BeatsNeverExtend", BeatsNeverExtend},
		{"P3_GraceIsFixedAtOpen", GraceIsFixedAtOpen},
		{"P4_OutagesEndNobody", OutagesEndNobody},
		{"P4_PartitionsSpareTheMajority", PartitionsSpareTheMajority},
		{"P5_OnlyTheSweeperSweeps", OnlyTheSweeperSweeps},
		{"P6_OneAlarmPerWindow", OneAlarmPerWindow},
		{"P6_HeldBackIsTold", HeldBackIsTold},
		{"P7_OneHolderAtATime", OneHolderAtATime},
		{"P7_NobodyIsPassedInLine", NobodyIsPassedInLine},
		{"P8_ActionsCarryIdentity", ActionsCarryIdentity},
		{"P9_AcknowledgedIsKept", AcknowledgedIsKept},
		{"P10_ViewsAreCurrentOrStale", ViewsAreCurrentOrStale},
		{"P11_BeatsAppendNothing", BeatsAppendNothing},
		{"P12_TighteningGoesFirst", TighteningGoesFirst},
		{"W1_OneAttemptAtATime", OneAttemptAtATime},
		{"W2_EffectsHappenOnce", EffectsHappenOnce},
		{"W3_LostItemsAreHandedOver", LostItemsAreHandedOver},
		{"W4_ImportsAreWhole", ImportsAreWhole},
		{"W5_ApprovalsAreForOneRevision", ApprovalsAreForOneRevision},
		{"W6_SpendsCountOnce", SpendsCountOnce},
		{"G1_GoalsFollowTheirChildren", GoalsFollowTheirChildren},
		{"G2_HoldsAreKept", HoldsAreKept},
		{"G3_LeasesLastOneAttempt", LeasesLastOneAttempt},
		{"G4_CapsStopSpending", CapsStopSpending},
		{"G5_OrdersStayWithinAuthority", OrdersStayWithinAuthority},
		{"G6_StandingAlarmsAreRaisedOnce", StandingAlarmsAreRaisedOnce},
		{"M1_MessagesAreStoredOnce", MessagesAreStoredOnce},
		{"M2_MessagesArriveInOrder", MessagesArriveInOrder},
		{"M3_LostDeliveriesReturn", LostDeliveriesReturn},
		{"M4_OneReplyPerMessage", OneReplyPerMessage},
		{"M5_OverdueAlarmsOnce", OverdueAlarmsOnce},
		{"M6_TextStaysPrivate", TextStaysPrivate},
		{"C1_PostsAreStoredOnce", PostsAreStoredOnce},
		{"C2_PostsArriveOnceInOrder", PostsArriveOnceInOrder},
		{"C3_NothingIsSkippedUntold", NothingIsSkippedUntold},
		{"N1_AlarmsAreCountedOnce", AlarmsAreCountedOnce},
		{"N2_RetriesAreTheSame", RetriesAreTheSame},
		{"N3_OnlyTheRefusedIsSetAside", OnlyTheRefusedIsSetAside},
		{"L1_EverythingFinishes", EverythingFinishes},
		{"NoUpdateIsLost", NoUpdateIsLost},
		{"SessionsAreLinearizable", SessionsAreLinearizable},
		{"LeasesAreLinearizable", LeasesAreLinearizable},
		{"RecordsAreLinearizable", RecordsAreLinearizable},
	}
}

// need is a checker's demand that the run included something.
func need(seen bool, what string) error {
	if seen {
		return nil
	}
	return fmt.Errorf("%w of %s", ErrNoEvidence, what)
}
