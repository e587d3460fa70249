// The buttons of an operator's orders. Those about items are in item_orders.js.
import {choice, confirm, offer, readFirst} from './dialog.js';
import {h} from './dom.js';
import {button, plural, prose} from './parts.js';

export {choice, confirm, explain, field, offer, say} from './dialog.js';
export {cancel, decide, edit, pause, raiseCap, resolve, resume, retry, skip} from './item_orders.js';

const tree = () => choice('tree', 'Also kill every descendant, and refuse new ones');

const countEnded = ({sessions, omitted = 0}) => sessions.length + omitted;
const killed = (count) => `${plural(count, 'session')} ${count === 1 ? 'was' : 'were'} killed.`;

export const freeze = (agent) =>
  offer('Freeze', agent, 'danger', {
    title: `Freeze ${agent}?`,
    about: h('p', 'Its sessions are killed and their leases freed. It can open no new session until it is unfrozen.'),
    fields: tree(),
    verb: 'Freeze',
    order: 'freeze',
    body: (form) => ({agent, tree: !!form.tree}),
    done: (reply) => `${agent} is frozen. ${countEnded(reply) ? killed(countEnded(reply)) : 'It had no live session.'}`,
  });

export const unfreeze = ({agent, etag}) =>
  offer('Unfreeze', agent, '', {
    title: `Unfreeze ${agent}?`,
    about: h('p', 'It may open sessions again. None is revived.'),
    verb: 'Unfreeze',
    order: 'unfreeze',
    body: () => ({agent, if_match: etag}),
    done: () => `${agent} is not frozen now.`,
  });

function killOutcome(id, reply) {
  const name = `Session ${id.slice(-8)}`;
  const count = countEnded(reply);
  if (count === 0) return `${name} had already ended, and had no live descendant.`;
  if (reply.omitted) return killed(count);
  if (!reply.sessions.some((session) => session.id === id)) return `${name} had already ended. ${killed(count)}`;
  return count === 1 ? `${name} was killed.` : `${name} was killed, with ${plural(count - 1, 'descendant')}.`;
}

export const kill = ({id, agent}) =>
  offer('Kill', `session ${id.slice(-8)} of ${agent}`, 'danger', {
    title: `Kill session ${id.slice(-8)} of ${agent}?`,
    about: h('p', 'It ends at once, and its leases are freed. The agent may open another; to prevent that, freeze it.'),
    fields: tree(),
    verb: 'Kill session',
    order: 'kill',
    body: (form) => ({session: id, tree: !!form.tree}),
    done: (reply) => killOutcome(id, reply),
  });

function revokeLease({resource, agent, fence, others}) {
  const rest = others ? `, with its ${plural(others, 'other resource')}` : '';
  return offer('Revoke', resource, 'danger', {
    title: `Revoke this lease of ${agent}?`,
    about: [prose(resource), h('p', `The whole lease is freed${rest}. Its holder learns of that at its next beat.`)],
    verb: 'Revoke',
    order: 'revoke-lease',
    body: () => ({fence}),
    done: ([lease]) => `The lease of ${lease.agent} was revoked.`,
  });
}

const revokeClaim = ({resource, agent, etag}) =>
  offer('Revoke', resource, 'danger', {
    title: `Revoke this claim of ${agent}?`,
    about: [prose(resource), h('p', 'Other agents may then take it.')],
    verb: 'Revoke',
    order: 'revoke-claim',
    body: () => ({resource, if_match: etag}),
    done: ([claim]) => `The claim of ${claim.agent} was revoked.`,
  });

export const revoke = (holding) => (holding.fence ? revokeLease(holding) : revokeClaim(holding));

// A list has only the start of a text, so this reads the whole before it asks.
const confirmMessage = (id, describe) =>
  readFirst('message', {id}, ({message}) => confirm({about: prose(message.text), noted: false, ...describe}));

export function answer({id, from, fyi}) {
  const sender = from ?? 'an operator';
  const offerWhole = (text, kind, describe) =>
    button(text, () => confirmMessage(id, describe), {of: `the message from ${sender}`, kind});
  return [
    !fyi &&
      offerWhole('Answer', 'solid', {
        title: `Answer ${sender}`,
        fields: h('textarea', {name: 'text', rows: 4, required: true, dir: 'auto', 'aria-label': 'Your answer'}),
        verb: 'Send answer',
        order: 'reply',
        body: (form) => ({message: id, text: form.text}),
        done: () => 'The answer is sent.',
      }),
    offerWhole(fyi ? 'Read' : 'Close', '', {
      title: fyi ? `From ${sender}` : 'Close this without an answer?',
      verb: 'Close message',
      order: 'close',
      body: () => ({message: id}),
      done: (message) => (message.reply ? 'The message had been answered, and is closed.' : 'The message is closed.'),
    }),
  ];
}
