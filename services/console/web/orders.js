// An operator's orders. Each is confirmed in a dialog, which keeps what the person saw however the fleet moves on.
// The order names that, by an id, a fence or an etag, and is refused if it has changed.
import {post, read, Refusal} from './api.js';
import {h} from './dom.js';
import {button, facts, line, prose} from './parts.js';

const dialog = document.querySelector('dialog'), toast = document.querySelector('#toast');
let toastTimer;

export function say(text) {
  toast.replaceChildren(h('p', text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), 6000);
}

export const explain = error => error instanceof Refusal && error.status < 500 ? error.message :
  'No answer came, so this may or may not have been done. Check before you try again.';

const choice = (name, text, type = 'checkbox', value = 'on') => h('label.choice', h('input', {type, name, value, required: type === 'radio'}), text);
const field = (name, text) => h('label', text, h('input', {name, autocomplete: 'off', maxlength: 1000}));

function confirm({title, about, fields, verb, danger, order, body, done, noted = true}) {
  const problem = h('p.problem', {role: 'alert'});
  let sending = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (sending) return;
    sending = true;
    const form = Object.fromEntries(new FormData(event.target));
    problem.replaceChildren();
    submit.setAttribute('aria-disabled', 'true');
    try {
      await post(order, {by: 'console', note: form.note, ...body(form)});
      if (problem.isConnected) dialog.close();
      say(done);
    } catch (error) {
      if (problem.isConnected && dialog.open) problem.replaceChildren(h('span', explain(error)));
      else say(explain(error));
    }
    sending = false;
    submit.removeAttribute('aria-disabled');
  }
  // An Enter that is still held down from opening the dialog confirms nothing.
  const onkeydown = event => !(event.repeat && event.key === 'Enter');
  const submit = h('button', {class: danger ? 'danger solid' : 'solid'}, verb);
  dialog.replaceChildren(h('form', {onsubmit, onkeydown}, h('h2', {id: 'dialog-title'}, title), about, fields, noted && field('note', 'Note for the record (optional)'),
    problem, h('div.actions', button('Back', () => dialog.close()), submit)));
  dialog.showModal();
  (dialog.querySelector('[type=radio], textarea, [name=note]') ?? submit).focus();
}

// offer returns the button that opens a dialog.
const offer = (text, of, kind, describe) => button(text, () => confirm({danger: kind === 'danger', ...describe}), {of, kind});

const tree = () => choice('tree', 'Also kill every descendant, and refuse new ones');

export const freeze = agent => offer('Freeze', agent, 'danger', {
  title: `Freeze ${agent}?`, about: h('p', 'Its sessions are killed and their leases freed. It can open no new session until it is unfrozen.'), fields: tree(),
  verb: 'Freeze', order: 'freeze', body: form => ({agent, tree: !!form.tree}), done: `${agent} is frozen.`,
});

export const unfreeze = ({agent, etag}) => offer('Unfreeze', agent, '', {
  title: `Unfreeze ${agent}?`, about: h('p', 'It may open sessions again. None is revived.'),
  verb: 'Unfreeze', order: 'unfreeze', body: () => ({agent, if_match: etag}), done: `${agent} may open sessions.`,
});

export const kill = ({id, agent}) => offer('Kill', `session ${id.slice(-8)} of ${agent}`, 'danger', {
  title: `Kill session ${id.slice(-8)} of ${agent}?`, about: h('p', 'It ends at once, and its leases are freed. The agent may open another; to prevent that, freeze it.'), fields: tree(),
  verb: 'Kill session', order: 'kill', body: form => ({session: id, tree: !!form.tree}), done: `Session ${id.slice(-8)} was killed.`,
});

export const revoke = ({resource, agent, fence, others, etag}) => offer('Revoke', resource, 'danger', {
  title: `Revoke this ${fence ? 'lease' : 'claim'} of ${agent}?`,
  about: [prose(resource), h('p', fence ? `The whole lease is freed${others ? `, with its ${others} other resource(s)` : ''}. Its holder learns of that at its next beat.` : 'Other agents may then take it.')],
  verb: 'Revoke', order: fence ? 'revoke-lease' : 'revoke-claim',
  body: () => fence ? {fence} : {resource, if_match: etag}, done: 'It was revoked.',
});

export function decide(item) {
  const gate = item.gates.at(-1);
  const seen = {item: item.id, if_match: item.etag, revision: gate.revision, asked_at: gate.asked_at};
  const about = () => facts({
    Item: prose(item.title), Question: prose(gate.question), Result: gate.stage === 'review' && prose(item.result),
    Revision: gate.revision ? h('code', gate.revision) : 'None was named',
  });
  return [
    offer('Approve', item.title, 'solid', {
      title: {start: 'Let this item start?', review: 'Accept this result?'}[gate.stage] ?? 'Approve this?', about: about(),
      verb: 'Approve', order: 'approve', body: () => seen, done: 'Approved.',
    }),
    offer('Reject', item.title, 'danger', {
      title: 'Reject this?', about: about(), fields: choice('rework', 'Give it back to the workers with the note, rather than fail it'),
      verb: 'Reject', order: 'reject', body: form => ({...seen, rework: !!form.rework}), done: 'Rejected.',
    }),
  ];
}

export const resolve = effect => offer('Resolve', effect.key, 'solid', {
  title: 'Did this effect happen?', about: facts({Effect: prose(effect.key), Intent: prose(effect.intent)}),
  fields: [choice('state', 'It happened, and must never run again', 'radio', 'committed'), choice('state', 'It did not happen, and may run', 'radio', 'absent'), field('receipt', 'Receipt, if it happened (optional)')],
  verb: 'Resolve', order: 'resolve', done: 'The effect is resolved.',
  body: form => ({item: effect.item, key: effect.key, if_match: effect.etag, state: form.state, receipt: form.receipt}),
});

export function retry(item) {
  const [verb, about] = item.restored ? ['Let go on', 'The fleet was restored. Since the backup this item may have run, effects and all, so check what has been done.'] :
    item.state === 'waiting' ? ['Wake', 'It stops waiting, and a worker may take it.'] : ['Retry', 'It starts again, and its count of failures too.'];
  return offer(verb, item.title, '', {
    title: `${verb}?`, about: [h('p', line(item.title, 'strong')), h('p', about)], verb, order: 'retry',
    body: () => ({item: item.id, if_match: item.etag}), done: 'The item goes on.',
  });
}

export const cancel = item => offer('Cancel item', item.title, 'danger', {
  title: 'Cancel this item?', about: [h('p', line(item.title, 'strong')), h('p', 'It is finished as cancelled, with all that is unfinished beneath it, and the attempts that are running are stopped.')],
  verb: 'Cancel item', order: 'cancel', body: () => ({item: item.id, if_match: item.etag}),
  done: 'The item is cancelled.',
});

// A list has only the start of a text, so these read the whole before they ask.
export function answer({id, from, fyi}) {
  const sender = from ?? 'an operator';
  const offerWhole = (text, kind, describe) => button(text, () => read('message', {id}).then(
    ({message}) => confirm({about: prose(message.text), noted: false, ...describe}),
    error => say(`The message could not be read: ${error.message}`)), {of: `the message from ${sender}`, kind});
  return [
    !fyi && offerWhole('Answer', 'solid', {
      title: `Answer ${sender}`, fields: h('textarea', {name: 'text', rows: 4, required: true, dir: 'auto', 'aria-label': 'Your answer'}),
      verb: 'Send answer', order: 'reply', body: form => ({message: id, text: form.text}), done: 'The answer is sent.',
    }),
    offerWhole(fyi ? 'Read' : 'Close', '', {
      title: fyi ? `From ${sender}` : 'Close this without an answer?', verb: 'Close message', order: 'close', body: () => ({message: id}),
      done: 'The message is closed.',
    }),
  ];
}
