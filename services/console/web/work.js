import {h} from './dom.js';
import {attention} from './live.js';
import {decide} from './orders.js';
import {actions, age, agentLink, badge, heading, itemLink, line, nothing, onward, sentence, tab, table} from './parts.js';

const states = ['ready', 'running', 'waiting', 'done', 'failed', 'cancelled'];
const obstacles = {gate: 'at a gate', operator: 'held', prerequisites: 'awaits items', monitor: 'awaits a monitor', effect: 'awaits an effect', time: 'delayed'};

export const itemBadge = item => badge(item.state, obstacles[item.waiting_for]);

export const itemTable = items => table(items, item => item.id, {
  'Item.wide': item => [h('div.line', itemLink(item.id, item.title)), line(sentence(item.why), 'quiet')],
  'State.fit': itemBadge,
  'Queue.fit': item => item.queue,
  'Agent.fit': item => [item.attempts.at(-1)?.agent ?? item.assignee].filter(Boolean).map(agentLink),
  'Age.fit': item => age(item.added_at),
  'Actions.end': item => item.waiting_for === 'gate' && actions(decide(item)),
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
