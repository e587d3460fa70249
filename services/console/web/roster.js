import {h} from './dom.js';
import {stacked} from './lists.js';
import {live} from './live.js';
import {crashBadge} from './needs.js';
import {kill} from './orders.js';
import {
  actions,
  age,
  agentLink,
  badge,
  heading,
  itemLink,
  line,
  nothing,
  number,
  pager,
  searchBox,
  short,
  tab,
} from './parts.js';
import {address} from './route.js';
import {whyLink} from './why.js';

const statuses = ['working', 'blocked', 'idle', 'starting', 'done'];

const pasted = (text) => h('pre', {tabindex: 0}, h('code', text));

export function welcome() {
  const {join = '', issue} = live.pulse ?? {};
  return h(
    'section.card.welcome',
    {key: 'welcome'},
    h('h2', 'No agent is running'),
    issue && [h('p', 'This fleet has authentication, so first make a credential:'), pasted(issue)],
    h('p', 'Run any command as an agent, and it appears here for as long as it lives:'),
    pasted(join),
    !issue &&
      join.includes('--creds') &&
      h('p.quiet', 'Its NATS has authentication. Give the command a credential that it knows, in place of that file.'),
  );
}

// whyAgent is for a live session. One that is at work or done waits for nothing.
export const whyAgent = (s) =>
  (s.stalled || !['working', 'done'].includes(s.status)) && whyLink({agent: s.agent}, s.agent);

const doing = ({note, title}) =>
  (note || title) &&
  h('div.line', {title: note ?? title}, h('bdi', note ?? title), note && title && [' ', h('bdi.quiet', title)]);

const columns = {
  'Agent.fit': (s) => agentLink(s.agent),
  'Session.fit': (s) => short(s.id),
  'State.fit': (s) =>
    h(
      'div.badges',
      badge(s.status),
      crashBadge(s.agent),
      ['stalled', 'expiring', 'retiring'].map((mark) => s[mark] && badge(mark)),
    ),
  'Doing.wide': doing,
  'Item.fit': (s) => s.item && itemLink(s.item),
  'Holds.half': (s) =>
    s.held > 0 && h('div.pair', line(s.holds, 'mono'), s.held > 1 && h('span.quiet', `+${number(s.held - 1)}`)),
  'Spawned by.fit': (s) =>
    s.spawned_by && h('a', {href: address('agent', s.spawned_by), title: s.spawned_by}, s.spawned_by),
  'Age.fit': (s) => age(s.started_at),
  'Actions.end': (s) => actions(kill(s), whyAgent(s)),
};

function noMatch(q = '') {
  const name = q.trim().toLowerCase();
  return nothing(
    'No live session matches. ',
    /^[a-z0-9][\w-]*$/.test(name) && h('a', {href: address('agent', name)}, `See the past sessions of ${name}`),
  );
}

export const roster = {
  title: () => 'Agents',
  ask: ({values}) => ['roster', values],
  draw(found, {values: {q, status}}) {
    const all = Object.values(found.statuses).reduce((sum, count) => sum + count, 0);
    return [
      heading('Agents', searchBox('Search by name, note, label or held path')),
      all === 0 && !q
        ? welcome()
        : h(
            'section.card.roster',
            h(
              'nav.tabs',
              {'aria-label': 'Status'},
              tab('all', all, !status, {status: '', from: ''}),
              statuses.map((s) => tab(s, found.statuses[s] ?? 0, s === status, {status: s, from: ''})),
            ),
            found.total > 0 ? stacked(found.rows, (s) => s.id, columns) : noMatch(q),
            pager(found, 'from'),
          ),
    ];
  },
};
