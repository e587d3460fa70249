import {h} from './dom.js';
import {attention, live} from './live.js';
import {needCount, needs} from './needs.js';
import {unfreeze} from './orders.js';
import {actions, agentLink, badge, card, line, nothing, number} from './parts.js';
import {welcome} from './roster.js';
import {address} from './route.js';

const glance = 12;

const figure = (label, value, href) => h('a.figure', {key: label, href}, h('b', number(value)), h('span', value === 1 ? label.replace(/s\b/, '') : label));

const frozen = ({rows, total}) => total > 0 && card('Frozen', {count: number(total)}, h('ul', rows.map(freeze =>
  h('li.row', {key: freeze.agent}, h('div.what', h('div.line', agentLink(freeze.agent)), line(freeze.note, 'quiet')), actions(unfreeze(freeze))))));

const sessions = ({rows, total}) => card('Live sessions', {tools: h('a.button.bare', {href: address('agents')}, total > glance ? `All ${number(total)}` : 'Search')},
  h('ul', rows.slice(0, glance).map(s =>
    h('li.row', {key: s.id}, h('div.what', h('div.line', agentLink(s.agent)), line(s.note ?? s.title, 'quiet')), badge(s.stalled ? 'stalled' : s.status)))));

function needed(a) {
  if (!a) return card('Needs a person', {}, nothing(attention.error ? 'This could not be read.' : 'Reading…'));
  const count = needCount(a), sure = live.state === 'current' && !attention.error && a.missing.length === 0;
  return card('Needs a person', {count}, count ? needs(a) : nothing(sure ? 'Nothing needs you right now.' : 'Nothing that is known of, but this may be out of date.'));
}

export const overview = {
  title: () => 'Overview',
  ask: () => ['roster', {}],
  draw(roster) {
    const a = attention.data;
    return [
      h('h1.unseen', 'Overview'),
      a && h('nav.figures', {'aria-label': 'Counts'},
        figure('live sessions', roster.total, address('agents')), figure('working', roster.statuses.working ?? 0, address('agents', '', {status: 'working'})),
        figure('leases', a.counts.leases, address('holdings')), figure('claims', a.counts.claims, address('holdings')),
        figure('items running', a.work.running, address('work', '', {state: 'running'})), figure('items ready', a.work.ready, address('work', '', {state: 'ready'}))),
      h('div.columns', h('div', needed(a), roster.total === 0 && welcome()), h('div', {key: 'side'}, roster.total > 0 && sessions(roster), a && frozen(a.frozen))),
    ];
  },
};
