// Keys, beyond Tab and Enter, which reach everything.
import {h} from './dom.js';
import {button, facts} from './parts.js';

const dialog = document.querySelector('dialog');

const help = {
  '1 to 9': 'Go to a page',
  '/': 'Search',
  'j and k': 'Next and previous row',
  Tab: 'Next link or button',
  'Ctrl+Enter': 'Send a message or a post',
  Esc: 'Leave a field, or close a dialog',
  '?': 'This list',
};

export function showKeys() {
  dialog.replaceChildren(
    h(
      'form',
      h('h2', {id: 'dialog-title'}, 'Keys'),
      facts(help),
      h(
        'div.actions',
        button('Close', () => dialog.close()),
      ),
    ),
  );
  dialog.showModal();
}

function step(by) {
  const target = (row) => row.querySelector('a[href], button'),
    rows = [...document.querySelectorAll('main .row')].filter(target);
  const at = rows.findIndex((row) => row.contains(document.activeElement)),
    next = rows[at < 0 ? 0 : at + by];
  if (next) target(next).focus();
}

// onKey calls search to put the focus in a search box.
export const onKey = (search) => (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || dialog.open) return;
  if (event.target.matches('textarea, input:not([type=checkbox])')) {
    if (event.key !== 'Escape') return;
    event.preventDefault();
    return document.querySelector('main').focus({preventScroll: true});
  }
  const page = /^[1-9]$/.test(event.key) && document.querySelectorAll('header nav a')[event.key - 1];
  const act = page ? () => page.click() : {'/': search, j: () => step(1), k: () => step(-1), '?': showKeys}[event.key];
  if (!act) return;
  event.preventDefault();
  act();
};
