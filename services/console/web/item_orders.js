// The buttons of orders about an item. Each needs the item's id and title, and names its etag if it has one.
import {Refusal} from './api.js';
import {choice, field, offer} from './dialog.js';
import {h} from './dom.js';
import {clock, facts, number, prose} from './parts.js';

const seen = (item) => ({item: item.id, if_match: item.etag});
const about = (item, text) => [h('div.strong', prose(item.title)), h('p', text)];

// standing says where an order has left an item, which may be behind another obstacle.
function standing(item) {
  if (item.skipped) return 'The item is skipped.';
  if (item.state !== 'waiting') return `The item is ${item.state}.`;
  const whose = item.held_by ? "an ancestor's" : 'its';
  const cause = {
    pause: item.paused || item.held_by ? `${whose} pause to be lifted` : 'its queue to be resumed',
    budget: `${whose} cap to be raised`,
    children: 'its children',
    lease: 'its resources',
    gate: `${whose} gate`,
    prerequisites: `${whose} prerequisites`,
    monitor: 'its monitor',
    effect: 'an effect to be resolved',
    operator: 'an operator, after a restore',
    time: `its delay, until ${item.not_before && clock(Date.parse(item.not_before))}`,
  }[item.blocked_by ?? item.waiting_for];
  return cause ? `The item waits for ${cause}.` : 'The item is waiting.';
}

export function decide(item) {
  const gate = item.gates.at(-1);
  const asked = {...seen(item), revision: gate.revision, asked_at: gate.asked_at};
  const question = () =>
    facts({
      Item: prose(item.title),
      Question: prose(gate.question),
      Result: gate.stage === 'review' && prose(item.result),
      Revision: gate.revision ? h('code', gate.revision) : 'None was named',
    });
  const rework = 'Give it back to the workers with the note, rather than fail it';
  return [
    offer('Approve', item.title, 'solid', {
      title: {start: 'Let this item start?', review: 'Accept this result?'}[gate.stage] ?? 'Approve this?',
      about: question(),
      verb: 'Approve',
      order: 'approve',
      body: () => asked,
      done: (now) => `Approved. ${standing(now)}`,
    }),
    offer('Reject', item.title, 'danger', {
      title: 'Reject this?',
      about: question(),
      fields: gate.stage === 'start' ? h('p', 'It fails without having started.') : choice('rework', rework),
      verb: 'Reject',
      order: 'reject',
      body: (form) => ({...asked, rework: !!form.rework}),
      done: (now) => `Rejected. ${standing(now)}`,
    }),
  ];
}

export const resolve = (effect) =>
  offer('Resolve', effect.key, 'solid', {
    title: 'Did this effect happen?',
    about: facts({Effect: prose(effect.key), Intent: prose(effect.intent)}),
    fields: [
      choice('state', 'It happened, and must never run again', 'radio', 'committed'),
      choice('state', 'It did not happen, and may run', 'radio', 'absent'),
      h('div.receipt', field('receipt', 'Receipt (optional)')),
    ],
    verb: 'Resolve',
    order: 'resolve',
    body: ({state, receipt}) => ({
      item: effect.item,
      key: effect.key,
      if_match: effect.etag,
      state,
      receipt: state === 'committed' ? receipt : undefined,
    }),
    done: (now) => `The effect is resolved as ${now.state}.`,
  });

function retryWords(item) {
  if (item.restored) {
    return [
      'Let go on',
      'The fleet was restored. Since the backup this item may have run, effects and all, ' +
        'so check what has been done.',
    ];
  }
  if (item.state === 'waiting') return ['Wake', 'This wait ends, and a worker may take it unless it has another.'];
  return ['Retry', 'It starts again, and its count of failures too.'];
}

export function retry(item) {
  const [verb, text] = retryWords(item);
  return offer(verb, item.title, '', {
    title: `${verb}?`,
    about: about(item, text),
    verb,
    order: 'retry',
    body: () => seen(item),
    done: standing,
  });
}

export const cancel = (item) =>
  offer('Cancel item', item.title, 'danger', {
    title: 'Cancel this item?',
    about: about(
      item,
      'It is finished as cancelled, with all that is unfinished beneath it, ' +
        'and the attempts that are running are stopped.',
    ),
    verb: 'Cancel item',
    order: 'cancel',
    body: () => seen(item),
    done: standing,
  });

export const skip = (item) =>
  offer('Skip', item.title, '', {
    title: 'Skip this item?',
    about: about(
      item,
      'It counts as done without being run, so what waits for it goes on. ' +
        'All that is unfinished beneath it is cancelled. The note becomes its result.',
    ),
    verb: 'Skip item',
    order: 'skip',
    body: () => seen(item),
    done: standing,
  });

export const pause = (item) =>
  offer('Pause', item.title, '', {
    title: 'Pause this item?',
    about: about(item, 'No new attempt starts at it or beneath it. Those that are running go on.'),
    verb: 'Pause item',
    order: 'pause',
    body: () => seen(item),
    done: ({item: now}) =>
      now.state === 'running' ? 'The item is paused. Its attempt goes on.' : 'The item is paused.',
  });

export const resume = (item) =>
  offer('Resume', item.title, '', {
    title: 'Resume this item?',
    about: about(item, 'Its own pause is lifted.'),
    verb: 'Resume item',
    order: 'resume',
    body: () => seen(item),
    done: (reply) => standing(reply.item),
  });

// raiseCap is for an item that has a cap of its own. Spent is what it and all beneath it have spent, if that is known.
export function raiseCap(item, spent = 0) {
  const least = Math.max(item.max_spend, spent) + 1;
  const used = spent ? `, and it has spent ${number(spent)}` : '';
  return offer('Raise the cap', item.title, '', {
    title: 'Raise the cap?',
    about: about(item, `Its cap is ${number(item.max_spend ?? 0)}${used}.`),
    fields: field('cap', 'New cap', {type: 'number', min: least, required: true}),
    verb: 'Raise the cap',
    order: 'edit',
    body: (form) => ({...seen(item), max_spend: Number(form.cap)}),
    done: (now) => `The cap is ${number(now.max_spend)}. ${standing(now)}`,
  });
}

// changes returns only what the person changed, since a new title or body voids approvals.
// A field cannot hold every line end, and that is no change.
function changes(item, form) {
  const lines = (text = '') => text.replace(/\r\n?/g, '\n');
  const change = {};
  if (form.title !== item.title.replace(/[\r\n]/g, '')) change.title = form.title;
  if (lines(form.body) !== lines(item.body)) change.body = lines(form.body);
  if (Number(form.priority) !== item.priority) change.priority = Number(form.priority);
  if (form.queue === undefined) return change;
  const queue = form.queue.trim().toLowerCase();
  const assignee = form.assignee.trim().toLowerCase();
  if (queue !== item.queue) change.queue = queue || 'default';
  if (assignee && assignee !== item.assignee) change.assignee = assignee;
  if (!assignee && item.assignee) change.unassign = true;
  return change;
}

// edit needs the whole item, since a list has no bodies.
export const edit = (item) =>
  offer('Edit', item.title, '', {
    title: 'Edit this item',
    about: item.gates?.some((gate) => gate.state === 'approved') && h('p', 'A new title or body voids its approvals.'),
    fields: [
      field('title', 'Title', {value: item.title, required: true, maxlength: null, dir: 'auto'}),
      h('label', 'Body', h('textarea', {name: 'body', rows: 5, dir: 'auto', value: item.body ?? ''})),
      h(
        'div.fields',
        field('priority', 'Priority', {type: 'number', value: item.priority, required: true}),
        !item.goal && field('queue', 'Queue', {value: item.queue, required: true}),
        !item.goal && field('assignee', 'Assignee', {value: item.assignee ?? '', placeholder: 'Any agent'}),
      ),
    ],
    verb: 'Save',
    order: 'edit',
    body(form) {
      const change = changes(item, form);
      if (Object.keys(change).length === 0) throw new Refusal(400, 'Nothing has been changed.');
      return {...seen(item), ...change};
    },
    done: (now) => `Saved. ${standing(now)}`,
  });
