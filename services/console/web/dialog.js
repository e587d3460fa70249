// The dialog that confirms an order. It keeps what the person saw however the fleet moves on. The order names that,
// by an id, a fence or an etag, and is refused if it has changed.
import {post, read, Refusal} from './api.js';
import {h} from './dom.js';
import {button, localTimes} from './parts.js';

const dialog = document.querySelector('dialog');
const toast = document.querySelector('#toast');
let toastTimer;

// A dialog is about the page that opened it.
addEventListener('hashchange', () => dialog.close());

export function say(text) {
  toast.replaceChildren(h('p', text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), 6000);
}

export function explain(error) {
  if (error instanceof Refusal && error.status < 500) return localTimes(error.message);
  return 'No answer came, so this may or may not have been done. Check before you try again.';
}

export const choice = (name, text, type = 'checkbox', value = 'on') =>
  h('label.choice', h('input', {type, name, value, required: type === 'radio'}), text);

export const field = (name, text, attributes = {}) =>
  h('label', text, h('input', {name, autocomplete: 'off', maxlength: 1000, ...attributes}));

// confirm asks, and then posts to /api/<order> what body makes of the form's values, with the author and the note.
// Body may throw a Refusal. Done is given the reply and the form's values, and returns what came of the order.
// About and fields are elements. With noted false there is no note.
export function confirm({title, about, fields, verb, danger, order, body, done, noted = true}) {
  const problem = h('p.problem', {role: 'alert'});
  const submit = h('button', {class: danger ? 'danger solid' : 'solid'}, verb);
  const shown = () => problem.isConnected && dialog.open;

  async function onsubmit(event) {
    event.preventDefault();
    if (submit.hasAttribute('aria-disabled')) return;
    submit.setAttribute('aria-disabled', 'true');
    problem.replaceChildren();
    const form = Object.fromEntries(new FormData(event.target));
    try {
      const reply = await post(order, {by: 'console', note: form.note, ...body(form)});
      if (shown()) dialog.close();
      say(done(reply, form));
    } catch (error) {
      if (shown()) problem.replaceChildren(h('span', explain(error)));
      else say(explain(error));
    }
    submit.removeAttribute('aria-disabled');
  }

  // An Enter that is still held down from opening the dialog confirms nothing.
  const onkeydown = (event) => !(event.repeat && event.key === 'Enter');
  dialog.replaceChildren(
    h(
      'form',
      {onsubmit, onkeydown},
      h('h2', {id: 'dialog-title'}, title),
      about,
      fields,
      noted && field('note', 'Note for the record (optional)'),
      problem,
      h(
        'div.actions',
        button('Back', () => dialog.close()),
        submit,
      ),
    ),
  );
  dialog.showModal();
  const first = dialog.querySelector('textarea, select, input:not([type=checkbox])') ?? submit;
  first.focus();
}

let lastRead = null;

// readFirst is for a dialog that needs more than its page has. An answer that comes after the person has gone on to
// anything else is dropped: its dialog would take the place of theirs, and the Enter that was meant for that.
export async function readFirst(what, values, open) {
  const page = location.hash;
  const form = dialog.firstChild;
  const reading = read(what, values);
  lastRead = reading;
  try {
    const answer = await reading;
    if (lastRead === reading && location.hash === page && dialog.firstChild === form) open(answer);
  } catch (error) {
    say(`The ${what} could not be read: ${error.message}`);
  }
}

// offer returns the button that opens a dialog. Of names what it acts on, and kind is solid, danger or empty.
export const offer = (text, of, kind, describe) =>
  button(text, () => confirm({danger: kind === 'danger', ...describe}), {of, kind});
