package wire

import (
	"cmp"
	"time"

	"github.com/muster/muster/pkg/wire/units"
)

// What is asked about schedules.
const (
	// ScheduleSet creates a schedule, or replaces all that was set for it. A pause and the last run stay.
	ScheduleSet Endpoint = "admin.schedule.set"
	// ScheduleRemove removes a schedule, and none of its items.
	ScheduleRemove Endpoint = "admin.schedule.remove"
	// SchedulePause stops a schedule from adding items.
	SchedulePause Endpoint = "admin.schedule.pause"
	// ScheduleResume lets a schedule go on from its next time. The times of its pause are not made up for.
	ScheduleResume Endpoint = "admin.schedule.resume"
	// ScheduleRun adds a schedule's item now, even in a pause. That item waits for an unfinished earlier one.
	ScheduleRun Endpoint = "admin.schedule.run"
	// QuerySchedules lists schedules in the order of their names.
	QuerySchedules Endpoint = "query.schedules"
)

// The kinds of key that a schedule has.
const (
	KindSchedule Kind = "schedule" // schedule/<name>
	KindTemplate Kind = "template" // template/<name>
)

// The types of fact about schedules.
const (
	FactScheduleSet     FactType = "schedule.set"
	FactSchedulePaused  FactType = "schedule.paused"
	FactScheduleResumed FactType = "schedule.resumed"
	// FactScheduleFired is in the commit that adds the item.
	FactScheduleFired FactType = "schedule.fired"
	// FactScheduleSkipped is for a time that added nothing.
	FactScheduleSkipped FactType = "schedule.skipped"
	// FactScheduleFinished records how the last run ended, so that this outlasts its item.
	FactScheduleFinished FactType = "schedule.finished"
	FactScheduleRemoved  FactType = "schedule.removed" //schema:fact removes
	FactTemplateSet      FactType = "template.set"
	FactTemplateRemoved  FactType = "template.removed" //schema:fact removes
)

// AlarmScheduleRefused stands while a schedule that is not paused could not add the item of its latest time.
const AlarmScheduleRefused AlarmKind = "schedule_refused"

// Limits on schedules.
const (
	MaxTemplateBytes = 160 << 10 // A schedule's item and plan together, as JSON.
	MaxCronBytes     = 1 << 10   // A cron line.
)

// ScheduleName names a schedule. It follows the rule for agents' names.
//
//schema:like Agent
type ScheduleName string

// ParseScheduleName lowers the case of name and checks it.
func ParseScheduleName(name string) (ScheduleName, error) {
	schedule := ScheduleName(lowerASCII(name))
	return schedule, checkName("schedule", string(schedule))
}

// OverlapPolicy says what a schedule does at a time when its last item is not finished.
//
//schema:is enum
type OverlapPolicy string

// The policies. The first is the default.
const (
	OverlapSkip  OverlapPolicy = "skip"  // It adds nothing.
	OverlapQueue OverlapPolicy = "queue" // It adds an item that waits for that one.
)

// MissedPolicy says what a schedule does about the times that passed while the mesh was down.
//
//schema:is enum
type MissedPolicy string

// The policies. The first is the default.
const (
	MissedLatest MissedPolicy = "latest" // It adds one item, for the last of them.
	MissedNone   MissedPolicy = "none"   // It waits for the next.
)

// Timing says when a schedule adds an item. It has either Cron or Every.
type Timing struct {
	// Cron is the five fields of a crontab line, or a word such as @daily.
	Cron string `json:"cron,omitzero" schema:"max=MaxCronBytes"`
	// Zone is the IANA name of the time zone in which Cron is read; UTC by default.
	Zone string `json:"zone,omitzero" schema:"max=MaxNameBytes"`
	// Every is a whole number of seconds, counted from when it was set.
	Every   Millis        `json:"every_ms,omitzero" schema:"min=minEvery max=MaxLifetime"`
	Overlap OverlapPolicy `json:"overlap,omitzero"`
	Missed  MissedPolicy  `json:"missed,omitzero"`
}

const minEvery = time.Second

// Check fills in the defaults. It leaves the reading of Cron and Zone to the mesh.
func (t *Timing) Check() error {
	t.Overlap, t.Missed = cmp.Or(t.Overlap, OverlapSkip), cmp.Or(t.Missed, MissedLatest)
	switch {
	case (t.Cron == "") == (t.Every == 0):
		return Errorf(CodeInvalid, "give either cron or every")
	case t.Every != 0 && (t.Every < 0 || t.Every > ToMillis(MaxLifetime) || t.Every%ToMillis(minEvery) != 0):
		return Errorf(CodeInvalid, "every must be a whole number of seconds, from one second to 366 days")
	case t.Every != 0 && t.Zone != "":
		return Errorf(CodeInvalid, "a zone goes with cron; every takes no notice of the time of day")
	case t.Overlap != OverlapSkip && t.Overlap != OverlapQueue:
		return Errorf(CodeInvalid, "overlap must be skip or queue, not %s", quote(string(t.Overlap)))
	case t.Missed != MissedLatest && t.Missed != MissedNone:
		return Errorf(CodeInvalid, "missed must be latest or none, not %s", quote(string(t.Missed)))
	}
	return cmp.Or(checkUTF8("cron", t.Cron), checkSize("cron", len(t.Cron), MaxCronBytes),
		checkIdentifier("zone", t.Zone, MaxNameBytes))
}

// Template is what a schedule adds each time.
type Template struct {
	Name ScheduleName `json:"name"`
	// Item takes no key, since the schedule gives it one: <name>@<RFC 3339 time in UTC>.
	Item ItemSpec `json:"item"`
	// Plan makes the item a goal, with these beneath it. Their keys are prefixed by the goal's and a slash.
	Plan []ItemSpec `json:"plan,omitempty"`
}

// maxPlanKeyBytes leaves room for the key of a schedule's goal.
const maxPlanKeyBytes = MaxKeyBytes - MaxNameBytes - len("@2006-01-02T15:04:05Z-1000000/")

// Check implements [Request]. Its refusal has an Index if an item of the plan is at fault.
func (t *Template) Check() error {
	switch {
	case t.Item.Key != "":
		return Errorf(CodeInvalid, "a schedule takes no key; each of its items is keyed by its name and the time")
	case t.Item.Goal && len(t.Plan) == 0:
		return Errorf(CodeInvalid, "a scheduled goal needs a plan, or it would never be done")
	}
	t.Item.Goal = len(t.Plan) > 0
	if err := cmp.Or(checkName("schedule", string(t.Name)), t.Item.Check()); err != nil {
		return err
	}
	for i := range t.Plan {
		if err := cmp.Or(t.Plan[i].Check(), checkSize("key", len(t.Plan[i].Key), maxPlanKeyBytes)); err != nil {
			return AtIndex(i, err)
		}
	}
	if encoded, _ := Marshal(t); len(encoded) > MaxTemplateBytes {
		return Errorf(CodeTooLarge, "the item and its plan take %s, and a schedule keeps %s; "+
			"schedule an item whose command adds the plan", units.Size(len(encoded)), units.Size(MaxTemplateBytes))
	}
	return nil
}

// ScheduleSpec describes a schedule.
type ScheduleSpec struct {
	Template
	Timing
}

// Check implements [Request].
func (s *ScheduleSpec) Check() error { return cmp.Or(s.Timing.Check(), s.Template.Check()) }

// Schedule adds an item at each of its times.
type Schedule struct {
	Name ScheduleName `json:"name"`
	Timing
	Owner  Owner `json:"owner,omitzero"`
	Paused bool  `json:"paused,omitzero"`
	// Through is the time up to which it has nothing more to add. It never goes back.
	Through time.Time `json:"through"`
	// Last is the latest item that it added.
	Last *ScheduledRun `json:"last,omitzero"`
	// Skipped says why its latest time added nothing. It is absent again once an item is added.
	Skipped *SkippedTimes `json:"skipped,omitzero"`
}

// ScheduledRun is an item that a schedule added.
type ScheduledRun struct {
	// For is the time in the item's key.
	For  time.Time `json:"for"`
	Item ItemID    `json:"item"`
	// Outcome is absent until the item is finished.
	Outcome ItemState `json:"outcome,omitzero" schema:"enum=done,failed,cancelled"`
}

// SkipReason is why one of a schedule's times added nothing.
//
//schema:is min=1 examples
type SkipReason string

// The reasons.
const (
	SkippedOverlap SkipReason = "overlap" // The last item was not finished.
	SkippedMissed  SkipReason = "missed"  // The mesh was down.
	SkippedRefused SkipReason = "refused" // The item could not be added.
)

// SkippedTimes is a row of a schedule's times that added nothing. All that one outage missed count as one.
type SkippedTimes struct {
	Count int `json:"count" schema:"min=1"`
	// For, Reason and Refusal are those of the latest.
	For     time.Time  `json:"for"`
	Reason  SkipReason `json:"reason"`
	Refusal string     `json:"refusal,omitzero"`
}

// ScheduleStatus is how a schedule is doing.
type ScheduleStatus struct {
	Schedule
	// Title and Queue are its item's, and Steps counts the items of its plan.
	Title string `json:"title" schema:"max=MaxTitleBytes"`
	Queue Queue  `json:"queue"`
	Steps int    `json:"steps,omitzero"`
	// LastState and WaitingFor are those of the last item that it added. Stuck is set if that is a goal which needs
	// a person.
	LastState  ItemState `json:"last_state,omitzero"`
	WaitingFor Obstacle  `json:"waiting_for,omitzero"`
	Stuck      bool      `json:"stuck,omitzero"`
	// Next has its next three times, unless it is paused.
	Next []time.Time `json:"next" schema:"max=3"`
}

// ScheduleRequest is sent to [ScheduleSet], and answered with a [ScheduleReply].
type ScheduleRequest struct {
	Order
	ScheduleSpec
}

// Check implements [Request].
func (r *ScheduleRequest) Check() error { return cmp.Or(r.Order.Check(), r.ScheduleSpec.Check()) }

// ScheduleOrder is sent to [ScheduleRemove], [SchedulePause], [ScheduleResume] and [ScheduleRun], and answered with a
// [ScheduleReply].
type ScheduleOrder struct {
	Order
	Name ScheduleName `json:"name"`
}

// Check implements [Request].
func (r *ScheduleOrder) Check() error {
	return cmp.Or(r.Order.Check(), checkName("schedule", string(r.Name)))
}

// ScheduleReply carries a schedule as an order left it.
type ScheduleReply struct {
	Schedule Schedule `json:"schedule"`
	// Next has its next three times, unless it is paused or removed.
	Next []time.Time `json:"next" schema:"max=3"`
}

// SchedulesRequest is sent to [QuerySchedules], and answered with [Schedules].
type SchedulesRequest struct {
	Page Page `json:"page,omitzero"`
}

// Check implements [Request].
func (*SchedulesRequest) Check() error { return nil }

// Schedules carries schedules in the order of their names.
type Schedules struct {
	Schedules []ScheduleStatus `json:"schedules" schema:"max=MaxListLimit"`
	NextPage  Page             `json:"next_page,omitzero"`
}
