// The pieces that pages have in common.
import {h} from './dom.js';
import {now} from './live.js';
import {address, here, narrow, route} from './route.js';

export const number = n => n.toLocaleString('en');
export const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;
// leased is a resource and how it is held. An item's has slots, but no slot until it runs.
export const leased = ({resource, shared, slots, slot}) =>
  shared ? `${resource} (shared)` : !slots ? resource : `${resource} (${slot === undefined ? plural(slots, 'slot') : `slot ${slot} of ${slots}`})`;
export const words = name => name.replaceAll('_', ' ');
export const short = id => h('code.id', {title: id}, id.slice(-8));

export function duration(ms) {
  const s = Math.max(0, Math.floor(ms / 1000));
  if (s < 60) return `${s}s`;
  if (s < 3600) return `${Math.floor(s / 60)}m`;
  return s < 86400 ? `${Math.floor(s / 3600)}h ${Math.floor(s / 60) % 60}m` : `${Math.floor(s / 86400)}d ${Math.floor(s / 3600) % 24}h`;
}

const timeOfDay = new Intl.DateTimeFormat(undefined, {timeStyle: 'medium'});
const dateAndTime = new Intl.DateTimeFormat(undefined, {dateStyle: 'medium', timeStyle: 'medium'});

export const clock = ms => (Math.abs(now() - ms) < 12 * 3600e3 ? timeOfDay : dateAndTime).format(ms);

// localTimes puts the times in a text from the mesh into the browser's zone. What the mesh quotes is left as it is.
const quotesAndTimes = /"(?:[^"\\]|\\.)*"|\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)/g;
export const localTimes = text => text?.replace(quotesAndTimes, found => {
  const ms = found.startsWith('"') ? NaN : Date.parse(found);
  return Number.isNaN(ms) ? found : dateAndTime.format(ms);
});

// sentence shows a text from the mesh.
export const sentence = text => localTimes(text)?.replace(/^./, letter => letter.toUpperCase());

const time = (at, text) => h('time', {datetime: at, title: dateAndTime.format(Date.parse(at))}, text);
export const age = at => time(at, duration(now() - Date.parse(at)));
export const ago = at => time(at, `${duration(now() - Date.parse(at))} ago`);

const tones = {
  good: ['working', 'running', 'completed', 'approved', 'committed', 'cleared'],
  warn: ['blocked', 'waiting', 'pending', 'expiring', 'retiring', 'expired', 'unknown', 'unattended', 'void', 'stalled', 'paused'],
  bad: ['abandoned', 'killed', 'failed', 'timed_out', 'lost', 'rejected', 'frozen', 'overdue', 'stuck'],
  info: ['starting', 'ready', 'open', 'delivered', 'accepted', 'watching'],
};
export const tone = state => Object.keys(tones).find(tone => tones[tone].includes(state)) ?? 'plain';
export const badge = (state, text = words(state)) => h('span.badge', {class: tone(state)}, text);

export const agentLink = name => h('a.name', {href: address('agent', name)}, name);
export const itemLink = (id, text) => h('a', {href: address('item', id)}, text ? h('bdi', text) : short(id));

// line is an agent's text on one line, and prose is all of it.
export const line = (text, kind) => text && h('bdi.line', {class: kind, title: text.slice(0, 500)}, text.slice(0, 500));
export const prose = text => text && h('div.prose', {dir: 'auto', tabindex: text.length > 600 && 0}, text);

// A button's label names what it acts on, for those who cannot see its row.
export const button = (text, onclick, {kind, of} = {}) =>
  h('button', {key: text, type: 'button', class: kind, onclick, 'aria-label': of && `${text} ${of}`}, text);
export const actions = (...buttons) => h('div.actions', buttons);

export const heading = (title, ...rest) => h('div.heading', {key: 'heading'}, h('h1', title), rest);
export const nothing = (...text) => h('p.nothing', text);
export const card = (title, {count, tools}, ...body) =>
  h('section.card', {key: title}, h('div.title', h('h2', title), count && h('span.count', count), tools), body);

export const facts = pairs => h('dl', Object.entries(pairs).map(([name, value]) => value && h('div', {key: name}, h('dt', name), h('dd', value))));

// table takes, for each column, its heading (with a class after a dot) and what to show of a row.
export function table(rows, key, columns) {
  const list = Object.entries(columns).map(([name, show]) => [show, ...name.split('.')]);
  return h('div.scroll', h('table',
    h('thead', h('tr', list.map(([, name, kind]) => h('th', {scope: 'col', class: kind}, kind === 'end' ? h('span.unseen', name) : name)))),
    h('tbody', rows.map(row => h('tr.row', {key: key(row)}, list.map(([show, , kind]) => h('td', {class: kind}, show(row))))))));
}

export const pageLink = (text, changes) => h('a.button', {key: text, href: changes && here(changes), 'aria-disabled': !changes && 'true'}, text);

// pager turns the pages of a window, whose start is the value with that name.
export const pager = ({from, size, total, rows}, name) => total > size && h('nav.pager', {'aria-label': 'Pages'},
  h('span', `${number(from + 1)}–${number(from + rows.length)} of ${number(total)}`),
  pageLink('Previous', from > 0 && {[name]: from - size}), pageLink('Next', from + size < total && {[name]: from + size}));

// onward turns the pages of a list that the mesh gives from its start only.
export function onward(next, first, later) {
  const {page} = route().values;
  return (page || next) && h('nav.pager', {'aria-label': 'Pages'}, pageLink(first, page && {page: ''}), pageLink(later, next && {page: next}));
}

export const searchBox = label => h('input.search', {
  key: 'search', type: 'search', placeholder: label, 'aria-label': label, 'aria-keyshortcuts': '/', autocomplete: 'off', spellcheck: 'false', maxlength: 512,
  value: route().values.q ?? '', oninput: event => narrow({q: event.target.value, from: '', leases: '', claims: ''}),
});

export const tab = (text, count, current, changes) =>
  h('a.tab', {key: text, href: here(changes), 'aria-current': current && 'true'}, text, count !== undefined && h('span.count', number(count)));
