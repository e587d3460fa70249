// Package check judges the evidence of a chaos run. It does no I/O and reads no
// clock, and none of its verdicts depends on how fast the run went.
//
// Every checker fails in one of two ways: with what went wrong, or with
// [ErrNoEvidence] if the run never put its promise to the test.
//
// # The promises
//
// Here is each promise of docs/guarantees.md, with its checkers, the tests that stage one fault for it, and its rarer
// exceptions. W7, C4 and F1 to F3 have no checker; the last three are tested on an injected clock, with a crash after
// each commit in turn. The checkers of G1 to G6 also run after each commit of the simulation.
//
//   - P1: [SessionsEndOnce], TestClosingEndsASessionOnceAndFreesItsLeasesInTheSameFrame. If max_payload is lowered
//     below what a session holds, its leases go first, in earlier commits. A session that was told that it has expired
//     ends as killed if a kill comes before the sweep.
//   - P2: [BeatsNeverExtend], TestExpiredSessionCanDoNothingEvenWithNoSweeper,
//     TestExpiredSessionStaysExpiredWhenTheClockStepsBack. After the clock steps back, expiry waits for it. After a
//     step forward, a session may expire before its holder stops.
//   - P3: [GraceIsFixedAtOpen], TestChangedSettingsApplyOnlyToNewSessions.
//   - P4: [OutagesEndNobody], [PartitionsSpareTheMajority], TestPartitionCostsNoAgentAnything,
//     TestOutageOfThreeGracesEndsNobodyAndViewsSayStale, TestRepeatedPresenceFailoversKeepNoDeadSessionAlive. An agent
//     that reaches only a frozen or cut-off server is silent. Package silence tells of gaps and restarts.
//   - P5: [OnlyTheSweeperSweeps], TestSweeperPausedPastItsRoleEndsNobodyAndIsRefused. A fence is no secret: it stops a
//     stale sweeper, not a hostile client.
//   - P6: [OneAlarmPerWindow], [HeldBackIsTold], TestFiveCrashesAroundARestartAreFiveEndingsAndOneAlarm.
//   - P7: [OneHolderAtATime], [NobodyIsPassedInLine], [LeasesAreLinearizable], [NoUpdateIsLost],
//     TestCutOffHolderStopsBeforeItsSuccessorStarts. The line forms again after a failover, and a session that others
//     wait for may pass it.
//   - P8: [ActionsCarryIdentity], TestUnknownOrAnotherAgentsSessionIsNotLive.
//   - P9: [AcknowledgedIsKept], TestKillResumesTheSameLifeWithAllThatWasAcknowledged,
//     TestDamageStopsAStartAndChangesNothing. Package mesh says what damage can go unnoticed.
//   - P10: [ViewsAreCurrentOrStale], TestLoadingServiceNeverShowsHalfARosterAsCurrent,
//     TestWatcherBehindTheTrimIsToldSo. Events and the bucket are best effort. A watch that is cut off takes up to 5 s
//     to say so.
//   - P11: [BeatsAppendNothing], TestIdleFleetStopsAppending. A query appends an empty frame, and so may a beat for an
//     unknown session. A stall and its end each append a fact, and so does the clock of expectations now and then.
//     Memory also holds recent endings and request ids, and records never age out.
//   - P12: [TighteningGoesFirst]. They still wait for the few frames already decided, and for a ledger that can be
//     written.
//   - W1: [OneAttemptAtATime], TestOnlyTheCurrentAttemptOfALiveSessionCanWrite,
//     TestSlowWorkerThatLostItsItemCannotCompleteIt, TestCutOffWorkerStopsBeforeItsSuccessorStarts.
//   - W2: [EffectsHappenOnce], TestCommittedEffectReturnsItsReceiptAndNeverRunsAgain,
//     TestEveryItemIsDoneAndActsOnceThroughKillsAFailoverAndARestart.
//   - W3: [LostItemsAreHandedOver], TestDeadWorkersItemIsReadyAgainWithItsHandoffAndOneAlarm,
//     TestItemIsReadyAgainBeforeAnythingElseOnceItsSessionHasEnded. A dead worker's session first has to run out its
//     grace.
//   - W4: [ImportsAreWhole], TestImportAddsNothingIfOneItemIsBadAndNamesIt,
//     TestImportThatACrashCutShortIsUndoneAndCanBeRepeated.
//   - W5: [ApprovalsAreForOneRevision], TestApprovalIsForOneRevisionAndAChangeVoidsIt, TestAgentCannotApprove. The
//     revision is what the worker says. Only NATS permissions keep an agent off the operator's subjects.
//   - W6: [SpendsCountOnce], TestSpendWhoseReplyACrashLostCountsOnceAgainstTheAttemptThatMadeIt,
//     TestAgentIsWarnedAtFourFifthsAndGetsNoNewWorkUntilItsNextWindow.
//   - W7: TestRestoreHoldsUnfinishedItemsForAnOperator.
//   - G1: [GoalsFollowTheirChildren], TestGoalIsDoneOnlyOnceAllOfItsChildrenAre. A goal can be done before a late child
//     is added. A lead may complete its item without a child whose failure it was shown. Children may be cancelled in a
//     later commit than their parent. An item is stuck only if something beneath it has failed or was cancelled, and
//     nothing there is ready or running.
//   - G2: [HoldsAreKept], TestAncestorsGatePrerequisitesPauseAndCapHoldItsDescendants.
//   - G3: [LeasesLastOneAttempt], TestDispatchNeverOverlapsStarvesDeadlocksOrIdles,
//     TestItemIsNotStarvedByReadersThatOverlap, TestItemsAndSessionsAreServedInTheOrderThatTheyCame. A later item never
//     takes the resources of one that was passed over. The command may still be stopping when its lease is freed. If
//     the session ends or the lease is revoked, the lease goes before the attempt. At most 256 items are in line at
//     once. One loses its place when it changes, when an item ahead of it comes to need its resources, in a failover,
//     and after two seconds with no waiting worker, so sessions can starve one whose workers are mostly busy or only
//     poll. When its turn comes, its resources may lie idle for a second.
//   - G4: [CapsStopSpending], TestSpendThatReachesACapStopsTheFamilyUntilItIsRaised. What a stopped attempt had yet to
//     report is not counted, and an item's cost does not count towards a cap. A hard budget still records spends
//     outside any attempt, and a run heeds it only while it can reach the mesh.
//   - G5: [OrdersStayWithinAuthority], TestEveryOrderAgainstEveryRelation. An agent can still add the same work as a
//     new item outside the family, where the family's holds and cap do not apply.
//   - G6: [StandingAlarmsAreRaisedOnce], TestWhatWaitsForAPersonSaysSoOnceAndIsCleared. The checker knows the causes of
//     goal_stuck, spend_capped and gate_waiting only.
//   - F1: TestScheduleAddsEachTimeOnceAndWholeThroughCrashesAndClockSteps,
//     TestScheduleAddsItsPlanOnceThroughARestartAndAStepBack, TestEachTimeComesOnce.
//   - F2: TestAbsenceRaisesOneAlarmAndSaysWhenItIsOver, TestNeitherAClockStepNorARestartIsAnAbsence,
//     TestListeningLeavesOutAnOutage. A break of under 2 s counts as listening. A job that an outage kept from running
//     is missed once the mesh has listened for the rest of its period.
//   - F3: TestApplyIsAllOrNoneWhereverItsHolderAndTheNextDie, TestApplyRefusesAnothersEntryAndChangesNothing. Facts may
//     show a part that is then undone. No request or schedule acts on it.
//   - M1: [MessagesAreStoredOnce], TestEveryMessageIsAnsweredOnceWhileTheServingCopyIsKilled.
//   - M2: [MessagesArriveInOrder], TestManyListenersAcceptEveryMessageOnceAndInOrder. Another session may take over a
//     delivery after 10 s, and replies may come in another order.
//   - M3: [LostDeliveriesReturn], TestUnacceptedMessageGoesToTheNextSessionAsARedeliveryAheadOfLaterOnes. So does one
//     that was accepted with requeue, up to 10 times.
//   - M4: [OneReplyPerMessage], TestOneOfManyRepliesWinsAndClosesTheOriginalInItsOwnCommit.
//   - M5: [OverdueAlarmsOnce], TestUnansweredMessageRaisesOneAlarmUnlessItIsForInformation. P6 applies to that alarm.
//     Replies and messages for information have no deadline.
//   - M6: [TextStaysPrivate], TestTextIsInNoPublicViewFromSendingToForgetting.
//   - C1: [PostsAreStoredOnce], TestPostToAThousandMembersIsStoredOnce.
//   - C2: [PostsArriveOnceInOrder], TestUnmarkedPostsGoToTheNextSessionAsRedeliveries. What a session did not mark goes
//     to the next. A session that asks for mentions gets those early.
//   - C3: [NothingIsSkippedUntold], TestMemberIsToldOnceHowManyPostsAgedOutUnread. A post that ages out between its
//     giving and its mark may be counted as lost too.
//   - C4: TestSlowAgentsThatOnlyWakeEachOtherAreStopped, TestListenersWhoseCommandsAnswerEachOtherAreStopped. That
//     fails if each turn takes over 6 hours, or their listeners post more than once a turn.
//   - N1: [AlarmsAreCountedOnce], TestRetriesKeepTheirIDAndBodyAcrossARestartAndLoseNothing. An alarm that is muted or
//     set aside is only counted.
//   - N2: [RetriesAreTheSame], TestStandbyResendsTheSameNotificationAfterItsSenderIsKilled.
//   - N3: [OnlyTheRefusedIsSetAside], TestAlarmThatAWebhookRefusesIsSetAsideVisiblyAndItsCompanionsGoOn,
//     TestWebhookThatTakesNothingLosesNothingWhateverItAnswers. Any other failure is retried, and later alarms wait for
//     it.
//   - L1: [EverythingFinishes]. The run allows a minute, and promises no speed.
package check
