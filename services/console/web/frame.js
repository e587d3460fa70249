// What surrounds every page: the header, and the word on whether the page can be trusted.
import {h} from './dom.js';
import {showKeys} from './keys.js';
import {attention, content, live} from './live.js';
import {sections} from './pages.js';
import {clock} from './parts.js';
import {address} from './route.js';
import {asksForToken} from './token.js';

const themes = ['auto', 'light', 'dark'];

export const theme = () => localStorage.getItem('theme') ?? 'auto';

function nextTheme() {
  localStorage.setItem('theme', themes[(themes.indexOf(theme()) + 1) % themes.length]);
  live.draw();
}

// doubt says why the page may not show the fleet as it is, if there is a reason.
export function doubt() {
  if (asksForToken()) return '';
  const since = live.currentAt ? ` This is the fleet as it was at ${clock(live.currentAt)}.` : '';
  switch (live.state) {
    case 'lost': return `The console does not answer.${since} Trying again.`;
    case 'locked': return `The console has lost the mesh, or now needs a token.${since} Trying again.`;
    case 'stale': return `The mesh cannot confirm its state${live.pulse.problem ? `: ${live.pulse.problem}` : ''}.${since} Trying again.`;
    case 'connecting': return '';
  }
  const missing = new Set([attention, content].flatMap(({data, error}) => error && !(error.status < 500) ? 'this page' : data?.missing ?? []));
  return missing.size ? `The mesh did not answer about ${[...missing].join(' or ')}, which may be out of date. Trying again.` : '';
}

export function header(section, count, stale) {
  const [kind, word] = stale ? ['bad', 'Stale'] : live.state === 'current' ? ['good', 'Live'] : ['plain', asksForToken() ? 'Locked' : 'Connecting'];
  return [
    h('div.brand', h('img', {src: 'web/icon.svg', alt: '', width: 24, height: 24}), h('b', 'Muster'), h('span.quiet', {title: 'Fleet'}, live.pulse?.fleet)),
    h('nav', {'aria-label': 'Pages'}, Object.entries(sections).map(([page, name], i) =>
      h('a', {href: address(page), 'aria-current': page === section && 'page', 'aria-keyshortcuts': i + 1}, name, page === '' && count && h('span.count.urgent', count)))),
    h('div.actions',
      h('button.bare', {onclick: nextTheme}, `Theme: ${theme()}`), h('button.bare', {onclick: showKeys}, 'Keys'), h('span.badge', {id: 'state', class: kind}, word)),
  ];
}
