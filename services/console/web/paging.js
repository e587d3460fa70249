// The controls that search, filter and turn a list. Each keeps its state in the address.
import {h} from './dom.js';
import {number} from './format.js';
import {here, narrow, route} from './route.js';

// pageLink is disabled without changes. It then keeps the focus, so that Tab goes on from there.
export const pageLink = (text, changes) =>
  h(
    'a.button',
    changes ? {key: text, href: here(changes)} : {key: text, role: 'link', tabindex: -1, 'aria-disabled': 'true'},
    text,
  );

// pager turns the pages of a window, whose start is the value with that name. With more, its total is only the least.
// Previous is needed where pages differ in size.
export function pager({from, size, total, rows, more, previous = from - size}, name) {
  const end = from + rows.length;
  return (
    total > rows.length &&
    h(
      'nav.pager',
      {'aria-label': 'Pages'},
      h('span', `${number(from + 1)}–${number(end)} of ${number(total)}${more ? '+' : ''}`),
      pageLink('Previous', from > 0 && {[name]: Math.max(0, previous)}),
      pageLink('Next', end < total && {[name]: end}),
    )
  );
}

// onward turns the pages of a list that the mesh gives from its start only.
export function onward(next, first, later) {
  const {page} = route().values;
  return (
    (page || next) &&
    h('nav.pager', {'aria-label': 'Pages'}, pageLink(first, page && {page: ''}), pageLink(later, next && {page: next}))
  );
}

const firstPages = {from: '', page: '', leases: '', claims: '', frozen: ''};

// searchBox sets the value with that name as it is typed in, and takes lists back to their starts.
export const searchBox = (label, {name = 'q', starts = firstPages, ...attributes} = {}) =>
  h('input.search', {
    key: name,
    name,
    type: 'search',
    placeholder: label,
    'aria-label': label,
    'aria-keyshortcuts': name === 'q' && '/',
    autocomplete: 'off',
    spellcheck: 'false',
    maxlength: 256,
    value: route().values[name] ?? '',
    oninput: (event) => narrow({...starts, [name]: event.target.value}),
    ...attributes,
  });

export const tab = (text, count, current, changes) =>
  h(
    'a.tab',
    {key: text, href: here(changes), 'aria-current': current && 'true'},
    text,
    count !== undefined && h('span.count', number(count)),
  );

// isNarrowed and listControls are for one of a page's several lists. Its values are named after it.
export const isNarrowed = (list) => Boolean(route().values[`${list}-q`] || route().values[`${list}-show`]);

export function listControls(list, filters) {
  const show = `${list}-show`,
    chosen = route().values[show];
  return h(
    'div.controls',
    {key: 'controls'},
    h(
      'nav.chips',
      {'aria-label': `Filter the ${list}`},
      tab('all', undefined, !filters.includes(chosen), {[show]: '', [list]: ''}),
      filters.map((filter) => tab(filter, undefined, filter === chosen, {[show]: filter, [list]: ''})),
    ),
    searchBox(`Search the ${list}`, {name: `${list}-q`, starts: {[list]: ''}, placeholder: 'Search'}),
  );
}
