// The pieces of the pages that list things.
import {h} from './dom.js';
import {now} from './live.js';
import {clock, command, duration, nothing, number, pager, tab, table} from './parts.js';
import {address, route} from './route.js';

export const linkButton = (text, href, of) =>
  h('a.button', {key: text, href, 'aria-label': of && `${text} ${of}`}, text);

// siblings is the heading of a page that shares its section of the header with others, and leads to those.
export const siblings = (names, ...rest) =>
  h(
    'div.heading.siblings',
    {key: 'heading'},
    Object.entries(names).map(([page, name]) =>
      page === route().page ? h('h1', name) : h('a.sibling', {href: address(page)}, name),
    ),
    rest,
  );

// firstSteps is what a page shows until it has anything to list.
export const firstSteps = (title, text, line) =>
  h(
    'section.card.welcome',
    {key: 'first steps'},
    h('h2', title),
    h('p', text),
    h('pre', {tabindex: 0}, h('code', command(line))),
  );

// filterTabs takes the label of each of the list's filters, by its name.
export function filterTabs({found, counts}, labels) {
  const {show} = route().values;
  const choose = (name) =>
    h(
      'span.filter',
      {key: name, class: !counts[name] && name !== show && 'none'},
      tab(labels[name], counts[name] ?? 0, name === show, {show: name, from: ''}),
    );
  return h(
    'nav.tabs',
    {'aria-label': 'Filter'},
    tab('all', found, !Object.hasOwn(labels, show), {show: '', from: ''}),
    Object.keys(labels).map(choose),
  );
}

// stacked is a table whose rows wrap on a phone. It has no headings there, so each narrow cell then has its own.
export function stacked(rows, key, columns) {
  const labelled = (column, show) => (row) => {
    const [name, kind] = column.split('.');
    const value = show(row);
    const empty = !value && value !== 0;
    return empty || kind === 'wide' || kind === 'end' || name === 'State' ? value : [h('span.label', name), value];
  };
  const entries = Object.entries(columns).map(([column, show]) => [column, labelled(column, show)]);
  return h('div.stacked', table(rows, key, Object.fromEntries(entries)));
}

// listCard shows a page of a list that the console has searched and filtered.
export const listCard = (list, {noun, filters, key, columns}) =>
  h(
    'section.card',
    {key: 'list'},
    filterTabs(list, filters),
    list.total > 0 ? stacked(list.rows, key, columns) : nothing(`No ${noun} matches.`),
    pager(list, 'from'),
  );

export function meter(part, whole, tone) {
  const share = whole > 0 ? Math.min(1, part / whole) : 1;
  return h(
    'svg.meter',
    {class: tone, 'aria-hidden': 'true'},
    h('rect.track', {width: '100%', height: '100%'}),
    h('rect', {width: `${share * 100}%`, height: '100%'}),
  );
}

export const gauge = (part, whole, tone) =>
  h('span.gauge', h('span', `${number(part)} of ${number(whole)}`), meter(part, whole, tone));

// A cap warns at four fifths.
export function spendTone(spent, cap) {
  if (spent >= cap) return 'bad';
  return spent >= cap * 0.8 ? 'warn' : 'info';
}

export const spend = (spent, cap) => (cap ? gauge(spent, cap, spendTone(spent, cap)) : spent > 0 && number(spent));

// due shows a time to come.
export function due(at) {
  const ms = Date.parse(at);
  return h('time', {datetime: at, title: clock(ms)}, ms > now() ? `in ${duration(ms - now())}` : 'now');
}
