// What surrounds every page: the header, and the word on whether the page can be trusted.
import {hasToken} from './api.js';
import {h} from './dom.js';
import {showKeys} from './keys.js';
import {attention, content, live} from './live.js';
import {sections} from './pages.js';
import {clock} from './parts.js';
import {address} from './route.js';
import {asksForToken, lock} from './token.js';

const themes = ['auto', 'light', 'dark'];

export const theme = () => localStorage.getItem('theme') ?? 'auto';

function nextTheme() {
  localStorage.setItem('theme', themes[(themes.indexOf(theme()) + 1) % themes.length]);
  live.draw();
}

// A proxy's own page of error would say nothing of the mesh.
const whyLost = ({status, message}) =>
  status === 503 && /^[^<]{1,300}$/.test(message) ? `The mesh is away: ${message}` : 'The console does not answer';

// doubt says why the page may not show the fleet as it is, if there is a reason.
export function doubt() {
  if (asksForToken()) return '';
  const since = live.currentAt ? ` This is the fleet as it was at ${clock(live.currentAt)}.` : '';
  const problem = live.pulse?.problem;
  switch (live.state) {
    case 'lost':
      return `${whyLost(live.error)}.${since} Trying again.`;
    case 'stale':
      return `The mesh cannot confirm its state${problem ? `: ${problem}` : ''}.${since} Trying again.`;
    case 'connecting':
      return '';
  }
  const unread = ({data, error}) => (error && !(error.status < 500) ? 'this page' : (data?.missing ?? []));
  const missing = [...new Set([attention, content].flatMap(unread))].join(' or ');
  return missing && `The mesh did not answer about ${missing}, which may be out of date. Trying again.`;
}

function stateBadge(stale) {
  const show = (kind, word) => h('span.badge', {id: 'state', class: kind}, word);
  if (stale) return show('bad', 'Stale');
  if (live.state === 'current') return show('good', 'Live');
  return show('plain', asksForToken() ? 'Locked' : 'Connecting');
}

export function header(section, count, stale) {
  const link = ([page, name], i) =>
    h(
      'a',
      {href: address(page), 'aria-current': page === section && 'page', 'aria-keyshortcuts': i + 1},
      name,
      page === '' && count && h('span.count.urgent', count),
    );
  return [
    h(
      'div.brand',
      h('img', {src: 'web/icon.svg', alt: '', width: 24, height: 24}),
      h('b', 'Muster'),
      h('span.quiet.line', {title: 'Fleet'}, live.pulse?.fleet),
    ),
    h('nav', {'aria-label': 'Pages'}, Object.entries(sections).map(link)),
    h(
      'div.actions',
      h('button.bare', {onclick: nextTheme}, `Theme: ${theme()}`),
      h('button.bare.keys', {onclick: showKeys}, 'Keys'),
      hasToken() &&
        !asksForToken() &&
        h('button.bare', {onclick: lock, title: 'Have this browser forget the token'}, 'Lock'),
      stateBadge(stale),
    ),
  ];
}
