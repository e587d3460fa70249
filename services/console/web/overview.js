import {h} from './dom.js';
import {attention, content, live} from './live.js';
import {counted, crashBadge, kindTabs, markSeen, needRow, seenNote} from './needs.js';
import {unfreeze} from './orders.js';
import {actions, agentLink, badge, card, line, nothing, number, pager, searchBox} from './parts.js';
import {welcome} from './roster.js';
import {address} from './route.js';

// glance is how many live sessions are named.
const glance = 12;

const figure = (label, value, href) =>
  h('a.figure', {key: label, href}, h('b', number(value)), h('span', value === 1 ? label.replace(/s\b/, '') : label));

const figures = (roster, {counts, work}) =>
  h(
    'nav.figures.counts',
    {'aria-label': 'Counts'},
    figure('live sessions', roster.total, address('agents')),
    figure('working', roster.statuses.working ?? 0, address('agents', '', {status: 'working'})),
    figure('leases', counts.leases, address('holdings')),
    figure('claims', counts.claims, address('holdings')),
    figure('items running', work.running, address('work', '', {state: 'running'})),
    figure('items ready', work.ready, address('work', '', {state: 'ready'})),
  );

const agentRow = (key, agent, note, end) =>
  h('li.row', {key}, h('div.what', h('div.line', agentLink(agent)), line(note, 'quiet')), end);

const frozenCard = (frozen) =>
  frozen.total > 0 &&
  card(
    'Frozen',
    {count: number(frozen.total)},
    h(
      'ul',
      frozen.rows.map((freeze) => agentRow(freeze.agent, freeze.agent, freeze.note, actions(unfreeze(freeze)))),
    ),
    pager(frozen, 'frozen'),
  );

function sessionCard({rows, total}) {
  const all = h('a.button.bare', {href: address('agents')}, `All ${number(total)}`);
  const state = (s) => crashBadge(s.agent) || badge(s.stalled ? 'stalled' : s.status);
  const row = (s) => agentRow(s.id, s.agent, s.note ?? s.title, state(s));
  return total > 0 && card('Live sessions', {tools: all}, h('ul', rows.slice(0, glance).map(row)));
}

function noNeeds({needs, missing}) {
  if (needs.listed > 0) return 'Nothing matches.';
  const sure = live.state === 'current' && !content.error && missing.length === 0;
  return sure ? 'Nothing needs you right now.' : 'Nothing that is known of, but this may be out of date.';
}

function needCard(page, {q, show}) {
  const {needs, more, frozen} = page;
  const tools = [
    page.latest_event && markSeen(page.latest_event),
    (needs.listed > 0 || frozen.total > frozen.size || q) && searchBox('Search'),
  ];
  return h(
    'div.needs',
    card(
      'Needs a person',
      {count: counted(needs.listed, more), tools},
      needs.listed > 0 && kindTabs(needs, show),
      more &&
        h(
          'p.cut',
          'Some kinds have only their oldest 500 here. The rest follow as you deal with those, and ',
          h('a', {href: address('work', '', {state: 'waiting'})}, 'Work'),
          ' lists every item.',
        ),
      needs.total > 0 ? h('ul', needs.rows.map(needRow)) : nothing(noNeeds(page)),
      pager(needs, 'from'),
    ),
  );
}

export const overview = {
  title: () => 'Overview',
  ask: ({values}) => ['overview', {...values, seen: seenNote()}],
  draw: (page, {values}) => [
    h('h1.unseen', 'Overview'),
    attention.data && figures(page.roster, attention.data),
    h(
      'div.columns.overview',
      h('div', needCard(page, values), page.roster.total === 0 && welcome()),
      h('div', {key: 'side'}, sessionCard(page.roster), frozenCard(page.frozen)),
    ),
  ],
};
