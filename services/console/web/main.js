import {takeToken} from './api.js';
import {h, patch} from './dom.js';
import {doubt, header, theme} from './frame.js';
import {onKey} from './keys.js';
import {attention, content, follow, live} from './live.js';
import {askAttention, needCount} from './needs.js';
import {pageAt} from './pages.js';
import {sentence} from './parts.js';
import {address, route} from './route.js';
import {asksForToken, tokenChanged, tokenForm} from './token.js';

const main = document.querySelector('main');

let at = null,
  page = null;
// wanted selects the field that is to have the focus as soon as it is drawn.
let wanted = null;

const unread = 'This could not be read. Trying again.';

// Until a search or a filter is answered the page keeps its controls, but the rows of the last one must not pass for
// its answer.
function body() {
  if (asksForToken()) return tokenForm();
  const {data, error, outdated} = content;
  const refusal = error?.status < 500 && error.status !== 401 && error.message;
  if (refusal && !(data && outdated)) {
    const back = h('a.button', {href: address('')}, 'Back to the overview');
    return h('section.card.welcome', h('p.prose', sentence(refusal)), back);
  }
  if (!data) return h('p.nothing.late', error ? unread : 'Reading the fleet…');
  const unanswered = outdated && error;
  const [top, ...rest] = [page.draw(data, at)].flat();
  return h(
    'div.page',
    {key: `${at.page}/${at.id}`, class: unanswered ? 'unanswered' : outdated && 'outdated'},
    top,
    unanswered && h('p.notice', {key: 'unanswered', role: 'status'}, sentence(refusal || unread)),
    rest,
  );
}

live.draw = () => {
  if (asksForToken() && !main.querySelector('[name=token]')) wanted = '[name=token]';
  const stale = doubt(),
    count = attention.data && !asksForToken() && needCount(attention.data);
  document.documentElement.dataset.theme = theme();
  document.title = `${stale ? 'Stale · ' : count ? `(${count}) ` : ''}${page.title(at)} · Muster`;
  main.classList.toggle('stale', live.state !== 'current' && !asksForToken());
  patch(document.querySelector('header'), header(page.section ?? at.page, count, stale));
  patch(document.querySelector('#banner'), stale && h('p', h('b', 'Stale. '), stale));
  patch(main, body());
  const field = wanted && main.querySelector(wanted);
  if (field) {
    wanted = null;
    field.focus();
  }
};

function navigate() {
  const unlocked = takeToken(),
    before = at;
  at = route();
  page = pageAt(at.page);
  const same = before?.page === at.page && before.id === at.id;
  content.ask(...page.ask(at), same);
  if (before && !same) main.focus();
  if (!same || ['from', 'page'].some((name) => before.values[name] !== at.values[name])) scrollTo(0, 0);
  if (!same && at.values.write) wanted = 'textarea';
  if (unlocked && before) follow();
  live.draw();
}

function search() {
  wanted = '.search';
  if (main.querySelector(wanted)) live.draw();
  else location.hash = address('agents');
}

addEventListener('hashchange', navigate);
addEventListener('storage', tokenChanged);
addEventListener('keydown', onKey(search));
document.addEventListener('visibilitychange', follow);
navigate();
askAttention();
follow();
setInterval(() => document.hidden || live.draw(), 1000); // Ages move on.
