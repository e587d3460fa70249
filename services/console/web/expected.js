import {h} from './dom.js';
import {due, firstSteps, gauge, listCard} from './lists.js';
import {offer} from './orders.js';
import {actions, agentLink, ago, badge, exactDuration, searchBox} from './parts.js';
import {scheduleHeading} from './schedules.js';
import {whyLink} from './why.js';

export const stopExpecting = (agent) =>
  offer('Stop expecting', agent, '', {
    title: `Stop expecting ${agent}?`,
    about: h(
      'p',
      'Its alarm is cleared, and its absence raises no other. A fleet file that declares it sets it again.',
    ),
    verb: 'Stop expecting it',
    order: 'remove-expectation',
    body: () => ({agent}),
    done: () => `Nothing is expected of ${agent}.`,
  });

const isShort = (e) => e.sessions < e.live;

function state(e) {
  if (e.absent_since) return badge('failed', 'absent');
  return isShort(e) ? badge('waiting', 'falling short') : badge('running', 'met');
}

const columns = {
  'Agent.wide': (e) => h('div.line', agentLink(e.agent)),
  'State.fit': state,
  'Live sessions.fit': (e) => e.live && gauge(e.sessions, e.live, isShort(e) ? 'warn' : 'good'),
  'Succeeds every.fit': (e) => e.succeeds_every_ms && exactDuration(e.succeeds_every_ms),
  'Last success.fit': (e) => e.succeeded_at && ago(e.succeeded_at),
  'Alarm.fit': (e) => (e.absent_since ? ago(e.absent_since) : e.alarm_at && due(e.alarm_at)),
  'Actions.end': (e) =>
    actions(stopExpecting(e.agent), (e.absent_since || isShort(e)) && whyLink({agent: e.agent}, e.agent)),
};

const filters = {absent: 'absent', short: 'falling short', met: 'met'};

const none = () =>
  firstSteps(
    'No agent is expected',
    'An expected agent raises an alarm when it is not running, or has not succeeded for too long:',
    'muster expect set indexer --live 1',
  );

export const expected = {
  title: () => 'Expected agents',
  section: 'schedules',
  ask: ({values}) => ['expectations', values],
  draw: (list) => [
    scheduleHeading(list.listed > 0 && searchBox('Search by agent')),
    list.listed > 0 ? listCard(list, {noun: 'expected agent', filters, key: (e) => e.agent, columns}) : none(),
  ],
};
