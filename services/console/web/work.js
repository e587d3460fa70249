import {h} from './dom.js';
import {stacked} from './lists.js';
import {attention} from './live.js';
import {decide} from './orders.js';
import {
  actions,
  agentLink,
  ago,
  badge,
  command,
  heading,
  itemLink,
  line,
  nothing,
  onward,
  pager,
  searchBox,
  sentence,
  tab,
} from './parts.js';
import {address} from './route.js';
import {whyLink} from './why.js';

const states = ['ready', 'running', 'waiting', 'done', 'failed', 'cancelled'];

const obstacles = {
  gate: 'at a gate',
  prerequisites: 'awaits items',
  monitor: 'awaits a monitor',
  effect: 'awaits an effect',
  time: 'delayed',
  operator: 'held',
};

const blockers = {children: 'awaits children', pause: 'paused', budget: 'capped', lease: 'awaits a lease'};

// atGate is about a gate of the item's own. One that holds it from above is its ancestor's to pass.
export const atGate = (item) => item.state === 'waiting' && item.gates?.at(-1)?.state === 'pending';

// A ready item waits too, for a worker.
export const whyItem = (item) => ['ready', 'waiting'].includes(item.state) && whyLink({item: item.id}, item.title);

function standing(item) {
  if (item.skipped) return 'skipped';
  if (item.blocked_by) return blockers[item.blocked_by] ?? item.blocked_by;
  return item.held_by ? 'awaits an ancestor' : obstacles[item.waiting_for];
}

export const itemBadge = (item) => [
  item.stuck ? badge('stuck') : badge(item.state, standing(item)),
  item.paused && item.blocked_by !== 'pause' && badge('paused'),
];

export const queueItems = (queue) => h('a', {href: address('work', '', {queue}), title: queue}, queue);

function worker(item) {
  const name = item.attempts.at(-1)?.agent ?? item.assignee;
  return name && agentLink(name);
}

const columns = {
  'Item.wide': (item) => [
    h('div.line', {title: item.title}, itemLink(item.id, item.title), item.key && [' ', h('bdi.quiet', item.key)]),
    line(sentence(item.why), 'quiet'),
  ],
  'State.fit': itemBadge,
  'Queue.fit': (item) => !item.goal && queueItems(item.queue),
  'Agent.fit': worker,
  'When.fit': (item) => ago(item.finished_at ?? item.added_at),
  'Actions.end': (item) => whyItem(item) && actions(atGate(item) && decide(item), whyItem(item)),
};

// itemTable leaves out the columns that are named after the items.
export function itemTable(items, ...without) {
  const kept = Object.entries(columns).filter(([name]) => !without.includes(name.split('.')[0]));
  return stacked(items, (item) => item.id, Object.fromEntries(kept));
}

const anyWait = {for: '', by: '', unknown: '', from: '', page: ''};

// The counts are the whole fleet's, so a list that is narrowed has none.
function stateTabs({state = '', unknown, q, queue, agent}) {
  const work = q || queue || agent ? undefined : attention.data?.work;
  const count = (names) => work && names.reduce((sum, name) => sum + work[name], 0);
  const choose = (text, value, names) =>
    tab(text, count(names), state === value && !unknown, {...anyWait, state: value});
  return h(
    'nav.tabs',
    {'aria-label': 'State'},
    choose('unfinished', '', states.slice(0, 3)),
    states.map((name) => choose(name, name, [name])),
    choose('all', 'all', states),
    (unknown || work?.unknown_effects > 0) &&
      tab('with an unknown effect', undefined, Boolean(unknown), {...anyWait, state: '', unknown: 1}),
  );
}

function waitTabs(values, basic) {
  const choices = (name, labels) =>
    Object.entries(labels).map(([value, label]) =>
      tab(label, undefined, values[name] === value, {...anyWait, state: 'waiting', [name]: value}),
    );
  return h(
    'nav.chips.waits',
    {key: 'waits', 'aria-label': 'What they wait for'},
    tab('for anything', undefined, !values.for && !values.by, {...anyWait, state: 'waiting'}),
    choices('for', obstacles),
    !basic && choices('by', blockers),
  );
}

function noItems({q, queue, agent, page}) {
  const work = attention.data?.work;
  if (work && states.every((state) => work[state] === 0)) {
    return nothing('There is no work yet. Add an item with ', h('code', command('muster work add TITLE')));
  }
  if (page) return nothing('This page has no item now. Those before it may have.');
  if (!q && !queue && !agent) return nothing('No item is in this state.');
  return nothing(
    'No item in this state matches. ',
    h('a', {href: address('work', '', {q, queue, agent, state: 'all'})}, 'Look in every state'),
  );
}

const basicNote = 'The oldest come first, and there is no search, until every copy of the mesh is upgraded.';

export const work = {
  title: () => 'Work',
  ask: ({values}) => ['items', values],
  draw: (page, {values}) => [
    heading(
      'Work',
      values.agent && h('span.quiet.line', 'of ', agentLink(values.agent)),
      h(
        'div.searches',
        !page.basic && searchBox('Search by title, key or id'),
        searchBox('Queue', {name: 'queue', list: 'queues', class: 'brief'}),
        h(
          'datalist',
          {id: 'queues'},
          page.queues.map((name) => h('option', {key: name}, name)),
        ),
      ),
    ),
    h(
      'section.card',
      {key: 'list'},
      stateTabs(values),
      (values.state === 'waiting' || values.for || values.by) && waitTabs(values, page.basic),
      page.basic && h('p.cut', basicNote),
      page.rows.length > 0 ? itemTable(page.rows) : noItems(values),
      page.basic ? onward(page.next_page, 'Oldest', 'Newer') : pager(page, 'from'),
    ),
  ],
};
