import {h} from './dom.js';
import {due, firstSteps, listCard, siblings} from './lists.js';
import {offer} from './orders.js';
import {actions, ago, badge, clock, exactDuration, line, plural, searchBox} from './parts.js';
import {queueLink} from './queues.js';
import {address} from './route.js';
import {whyLink} from './why.js';

const scheduleOrder = (name, text, describe) =>
  offer(text, `schedule ${name}`, '', {body: () => ({name}), ...describe});

export const runNow = (name) =>
  scheduleOrder(name, 'Run now', {
    title: `Run ${name} now?`,
    about: h('p', 'It adds its item now, even in a pause. That waits for an earlier one that is unfinished.'),
    verb: 'Run it now',
    order: 'run-schedule',
    done: ({schedule}) => `Schedule ${name} added item ${schedule.last.item.slice(-8)}.`,
  });

export const pauseSchedule = (name) =>
  scheduleOrder(name, 'Pause', {
    title: `Pause ${name}?`,
    about: h('p', 'It adds no items until it is resumed. Those that it has added go on.'),
    verb: 'Pause schedule',
    order: 'pause-schedule',
    done: () => `Schedule ${name} is paused.`,
  });

const resumeSchedule = (name) =>
  scheduleOrder(name, 'Resume', {
    title: `Resume ${name}?`,
    about: h('p', 'It goes on from its next time. The times of its pause are not made up for.'),
    verb: 'Resume schedule',
    order: 'resume-schedule',
    done: ({next: [at]}) => `Schedule ${name} is resumed.${at ? ` It runs next at ${clock(Date.parse(at))}.` : ''}`,
  });

export const scheduleOrders = (s) =>
  actions(
    runNow(s.name),
    s.paused ? resumeSchedule(s.name) : pauseSchedule(s.name),
    ['waiting', 'ready'].includes(s.last_state) && whyLink({item: s.last.item}, `the last run of ${s.name}`),
  );

export const scheduleLink = (name) => h('a.name', {href: address('schedule', name)}, name);

export const timing = (s) =>
  s.cron ? [h('code', s.cron), ' ', h('span.quiet', s.zone ?? 'UTC')] : `every ${exactDuration(s.every_ms)}`;

export function skipped({skipped: times}) {
  if (!times) return '';
  const reasons = {overlap: 'its last run was not finished', missed: 'the mesh was down'};
  return `Skipped ${plural(times.count, 'time')}: ${times.refusal ?? reasons[times.reason] ?? times.reason}`;
}

export function lastRun(s) {
  if (!s.last) return h('span.quiet', 'none yet');
  const state = s.stuck ? 'stuck' : (s.last_state ?? s.last.outcome ?? 'gone');
  return h('a.run', {href: address(s.steps ? 'goal' : 'item', s.last.item)}, badge(state), ago(s.last.for));
}

const columns = {
  'Schedule.wide': (s) => [
    h('div.line', scheduleLink(s.name), s.title !== s.name && [' ', h('bdi.quiet', s.title)]),
    line(skipped(s), s.skipped?.reason === 'refused' ? 'problem' : 'quiet'),
  ],
  'When.half': (s) => h('div.line', timing(s)),
  'Queue.fit': (s) => queueLink(s.queue),
  'Last run.fit': lastRun,
  'Next.fit': (s) => (s.paused ? badge('paused') : s.next[0] && due(s.next[0])),
  'Actions.end': scheduleOrders,
};

const filters = {running: 'unfinished', failing: 'failing', paused: 'paused'};

const none = () =>
  firstSteps(
    'Nothing is scheduled',
    'A schedule adds an item at each of its times, for a worker to take:',
    'muster schedule set nightly --cron "30 2 * * *" --queue builds',
  );

export const scheduleHeading = (search) => siblings({schedules: 'Schedules', expected: 'Expected agents'}, search);

export const schedules = {
  title: () => 'Schedules',
  ask: ({values}) => ['schedules', values],
  draw: (list) => [
    scheduleHeading(list.listed > 0 && searchBox('Search by name, title or queue')),
    list.listed > 0 ? listCard(list, {noun: 'schedule', filters, key: (s) => s.name, columns}) : none(),
  ],
};
