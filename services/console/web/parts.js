// The pieces that pages have in common.
import {h} from './dom.js';
import {duration, plural, stamp} from './format.js';
import {live, now} from './live.js';
import {address} from './route.js';

export {clock, duration, exactDuration, localTimes, number, plural, sentence, size} from './format.js';
export {onward, pageLink, pager, searchBox, tab} from './paging.js';

// leased is a resource and how it is held. An item's has slots, but no slot until it runs.
export function leased({resource, shared, slots, slot}) {
  if (shared) return `${resource} (shared)`;
  if (!slots) return resource;
  return `${resource} (${slot === undefined ? plural(slots, 'slot') : `slot ${slot} of ${slots}`})`;
}

// command gives each operator's command in a text the flags by which it reaches this fleet.
export const command = (text) => text.replace(/(?<=^|: )muster\b/g, () => live.pulse?.operator ?? 'muster');

export const words = (name) => name.replaceAll('_', ' ');
export const short = (id) => h('code.id', {title: id}, id.slice(-8));

const time = (at, text) => h('time', {datetime: at, title: stamp(Date.parse(at))}, text);
export const age = (at) => time(at, duration(now() - Date.parse(at)));
export const ago = (at) => time(at, `${duration(now() - Date.parse(at))} ago`);

const tones = {
  good: ['working', 'running', 'completed', 'approved', 'committed', 'cleared'],
  warn: [
    'blocked',
    'waiting',
    'pending',
    'expiring',
    'retiring',
    'expired',
    'unknown',
    'unattended',
    'void',
    'stalled',
    'paused',
  ],
  bad: ['abandoned', 'killed', 'failed', 'timed_out', 'lost', 'rejected', 'frozen', 'overdue', 'stuck'],
  info: ['starting', 'ready', 'open', 'delivered', 'accepted', 'watching'],
};
export const tone = (state) => Object.keys(tones).find((tone) => tones[tone].includes(state)) ?? 'plain';
export const badge = (state, text = words(state)) => h('span.badge', {class: tone(state)}, text);

export const agentLink = (name) => h('a.name', {href: address('agent', name), title: name}, name);
export const itemLink = (id, text) => h('a', {href: address('item', id)}, text ? h('bdi', text) : short(id));

// line is an agent's text on one line, and prose is all of it.
export const line = (text, kind) => text && h('bdi.line', {class: kind, title: text.slice(0, 500)}, text.slice(0, 500));
export const prose = (text) => text && h('div.prose', {dir: 'auto', tabindex: text.length > 600 && 0}, text);

// A button's label names what it acts on, for those who cannot see its row.
export const button = (text, onclick, {kind, of} = {}) =>
  h('button', {key: text, type: 'button', class: kind, onclick, 'aria-label': of && `${text} ${of}`}, text);
export const actions = (...buttons) => h('div.actions', buttons);

export const heading = (title, ...rest) => h('div.heading', {key: 'heading'}, h('h1', title), rest);
export const nothing = (...text) => h('p.nothing', text);
export const card = (title, {count, tools}, ...body) =>
  h('section.card', {key: title}, h('div.title', h('h2', title), count && h('span.count', count), tools), body);

export const facts = (pairs) =>
  h(
    'dl',
    Object.entries(pairs).map(([name, value]) => value && h('div', {key: name}, h('dt', name), h('dd', value))),
  );

// table takes, for each column, its heading (with a class after a dot) and what to show of a row.
export function table(rows, key, columns) {
  const list = Object.entries(columns).map(([name, show]) => [show, ...name.split('.')]);
  const head = ([, name, kind]) => h('th', {scope: 'col', class: kind}, kind === 'end' ? h('span.unseen', name) : name);
  const cells = (row) => list.map(([show, , kind]) => h('td', {class: kind}, show(row)));
  return h(
    'div.scroll',
    h(
      'table',
      h('thead', h('tr', list.map(head))),
      h(
        'tbody',
        rows.map((row) => h('tr.row', {key: key(row)}, cells(row))),
      ),
    ),
  );
}
