import {h} from './dom.js';
import {attention} from './live.js';
import {decide} from './orders.js';
import {actions, age, agentLink, badge, heading, itemLink, line, nothing, onward, sentence, tab, table} from './parts.js';

const states = ['ready', 'running', 'waiting', 'done', 'failed', 'cancelled'];
const obstacles = {gate: 'at a gate', operator: 'held', prerequisites: 'awaits items', monitor: 'awaits a monitor', effect: 'awaits an effect', time: 'delayed'};

const blockers = {children: 'awaits children', pause: 'paused', budget: 'capped', lease: 'awaits a lease'};

// A gate that holds an item from above is its ancestor's to pass.
export const atGate = item => item.waiting_for === 'gate' && !item.held_by;

function standing(item) {
  if (item.skipped) return 'skipped';
  if (item.blocked_by) return blockers[item.blocked_by] ?? item.blocked_by;
  return item.held_by ? 'awaits an ancestor' : obstacles[item.waiting_for];
}

export const itemBadge = item => [item.stuck ? badge('stuck') : badge(item.state, standing(item)), item.paused && item.blocked_by !== 'pause' && badge('paused')];

export const itemTable = items => table(items, item => item.id, {
  'Item.wide': item => [h('div.line', itemLink(item.id, item.title), item.key && [' ', h('bdi.quiet', item.key)]), line(sentence(item.why), 'quiet')],
  'State.fit': itemBadge,
  'Queue.fit': item => item.queue,
  'Agent.fit': item => [item.attempts.at(-1)?.agent ?? item.assignee].filter(Boolean).map(agentLink),
  'Age.fit': item => age(item.added_at),
  'Actions.end': item => atGate(item) && actions(decide(item)),
});

export const work = {
  title: () => 'Work',
  ask: ({values}) => ['items', values],
  draw({items, next_page}, {values}) {
    const counts = attention.data?.work, whole = {state: '', for: '', unknown: '', page: ''}, narrowed = values.for || values.unknown;
    const none = counts && states.every(state => counts[state] === 0);
    return [
      heading('Work'),
      h('section.card',
        h('nav.tabs', {'aria-label': 'State'},
          tab('unfinished', counts && counts.ready + counts.running + counts.waiting, !values.state && !narrowed, whole),
          states.map(state => tab(state, counts?.[state], state === values.state && !narrowed, {...whole, state})),
          narrowed && tab(obstacles[values.for] ?? 'with an unknown effect', undefined, true, {})),
        items.length > 0 ? itemTable(items) : none ? nothing('There is no work yet. Add an item with ', h('code', 'muster work add TITLE')) : nothing('No item is in this state.'),
        onward(next_page, 'Oldest', 'Newer')),
    ];
  },
};
