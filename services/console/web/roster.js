import {h} from './dom.js';
import {live} from './live.js';
import {kill} from './orders.js';
import {actions, age, agentLink, badge, heading, itemLink, line, nothing, number, pager, searchBox, short, tab, table} from './parts.js';
import {address} from './route.js';

const statuses = ['working', 'blocked', 'idle', 'starting', 'done'];

export const welcome = () => h('section.card.welcome', {key: 'welcome'},
  h('h2', 'No agent is running'),
  h('p', 'Run any command as an agent, and it appears here for as long as it lives:'),
  h('pre', {tabindex: 0}, h('code', live.pulse?.join)),
  live.pulse?.join.includes('--creds') && h('p.quiet', 'This fleet has authentication. First make that file with ', h('code', 'muster creds issue --agent alice --out alice.creds')));

const columns = {
  'Agent.fit': s => agentLink(s.agent),
  'Session.fit': s => short(s.id),
  'Status.fit': s => [badge(s.status), s.stalled && badge('stalled'), s.expiring && badge('expiring'), s.retiring && badge('retiring')],
  'Doing.wide': s => h('div.line', {title: s.note ?? s.title}, h('bdi', s.note ?? s.title), s.note && s.title && [' ', h('bdi.quiet', s.title)]),
  'Item.fit': s => s.item && itemLink(s.item),
  'Holds.half': s => s.held > 0 && h('div.pair', line(s.holds, 'mono'), s.held > 1 && h('span.quiet', `+${number(s.held - 1)}`)),
  'Spawned by.fit': s => s.spawned_by && h('a', {href: address('agent', s.spawned_by)}, s.spawned_by),
  'Age.fit': s => age(s.started_at),
  'Actions.end': s => actions(kill(s)),
};

export const roster = {
  title: () => 'Agents',
  ask: ({values}) => ['roster', values],
  draw(found, {values: {q, status}}) {
    const all = Object.values(found.statuses).reduce((sum, count) => sum + count, 0), name = q?.trim().toLowerCase();
    return [
      heading('Agents', searchBox('Search by name, note, label or resource')),
      all === 0 && !q ? welcome() : h('section.card',
        h('nav.tabs', {'aria-label': 'Status'}, tab('all', all, !status, {status: '', from: ''}), statuses.map(s => tab(s, found.statuses[s] ?? 0, s === status, {status: s, from: ''}))),
        found.total > 0 ? table(found.rows, s => s.id, columns) :
          nothing('No live session matches. ', /^[a-z0-9][\w-]*$/.test(name ?? '') && h('a', {href: address('agent', name)}, `See the past sessions of ${name}`)),
        pager(found, 'from')),
    ];
  },
};
