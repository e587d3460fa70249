// Asks for the console's token.
import {forgetToken, hasToken, setToken, tokenIn} from './api.js';
import {h} from './dom.js';
import {follow, live} from './live.js';

export const asksForToken = () => live.state === 'locked';

// lock reloads the page, so that nothing of the fleet is left in it.
export function lock() {
  forgetToken();
  location.reload();
}

// tokenChanged follows another tab that was given the token, or was locked.
export function tokenChanged({key, newValue}) {
  if (key !== 'token') return;
  if (newValue === null) return lock();
  setToken(newValue);
  follow();
}

let typed = '';

export function tokenForm() {
  function onsubmit(event) {
    event.preventDefault();
    setToken(tokenIn(typed) ?? typed.trim());
    event.target.elements.token.value = typed = '';
    follow();
  }
  const oninput = (event) => (typed = event.target.value);
  const refused = 'That token was refused. A random one changes whenever muster starts.';
  return h(
    'form.card.welcome.narrow',
    {key: 'token', onsubmit},
    h('h1', 'This console needs its token'),
    h(
      'p',
      'Enter the token, or the whole address that ',
      h('code', 'muster'),
      ' printed when it started. ',
      'This browser keeps it until you press Lock.',
    ),
    h(
      'label',
      'Token or address',
      h('input', {type: 'password', name: 'token', required: true, autocomplete: 'off', value: typed, oninput}),
    ),
    h('p.problem', {role: 'alert'}, hasToken() && refused),
    h('button.solid', 'Open the console'),
  );
}
