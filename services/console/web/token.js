// Asks for the console's token.
import {hasToken, setToken} from './api.js';
import {h} from './dom.js';
import {follow, live} from './live.js';

// A mesh that has lost its NATS cannot tell whether it has authentication, and so
// asks for a token. To a page that needed none, that is an outage like any other.
export const asksForToken = () => live.state === 'locked' && (hasToken() || !live.pulse);

let typed = '';

export function tokenForm() {
  function onsubmit(event) {
    event.preventDefault();
    setToken(typed.trim());
    follow();
  }
  return h('form.card.welcome.narrow', {key: 'token', onsubmit},
    h('h1', 'This console needs its token'),
    h('p', 'Open the address that ', h('code', 'muster'), ' printed when it started, or enter the token here.'),
    h('label', 'Token', h('input', {type: 'password', name: 'token', required: true, autocomplete: 'off', value: typed, oninput: event => typed = event.target.value})),
    h('p.problem', {role: 'alert'}, hasToken() && 'That token was refused. A random one changes whenever muster starts.'),
    h('button.solid', 'Open the console'));
}
