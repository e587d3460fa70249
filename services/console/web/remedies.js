// The words and the action of each kind of need, which is the kind of its alarm if it has one.
import {setBudget} from './budgets.js';
import {readFirst} from './dialog.js';
import {h} from './dom.js';
import {stopExpecting} from './expected.js';
import {goalLink} from './goals.js';
import {linkButton} from './lists.js';
import {attention} from './live.js';
import {answer, decide, freeze, kill, raiseCap, resolve, resume, retry, say, skip, unfreeze} from './orders.js';
import {agentLink, button, command, itemLink, localTimes, number, plural, sentence} from './parts.js';
import {queueLink, resumeQueue} from './queues.js';
import {address} from './route.js';
import {pauseSchedule, runNow, scheduleLink} from './schedules.js';

// idOf returns the id of what a need is about, if that is of this kind.
export const idOf = ({about}, kind) => about?.startsWith(`${kind}/`) && about.slice(kind.length + 1);

const item = (n) => itemLink(idOf(n, 'item'), n.item?.title);
const agent = (text) => (n) => [agentLink(n.agent), ` ${text}`];
const spent = ({budget}) => `It has spent ${number(budget.spent)} of ${number(budget.units)}`;
const ended = (n) => n.session && `Session ${n.session.slice(-8)} has ended`;

const code = (text) => h('code', command(text));

// A page that is not served over TLS or from this machine has no clipboard.
const copy = (text) =>
  button('Copy command', async () => {
    try {
      await navigator.clipboard.writeText(text);
      say('The command is copied.');
    } catch {
      say(`The browser would not copy it. The command is: ${text}`);
    }
  });

const openAgent = (n) => linkButton('Open', address('agent', n.agent), n.agent);
const message = (n) => linkButton('Message', address('agent', n.agent, {write: 1}), n.agent);
const failedSteps = (n) => address('goal', idOf(n, 'item'), {show: 'failed'});
const mend = (failed) => [retry(failed), attention.data?.upgraded && skip(failed)];

// withItem is for an order that needs more than a list has. It reads the item, and presses the button that pick
// makes of that, if there still is one.
function withItem(text, n, pick, kind) {
  const open = (detail) => {
    const order = pick(detail);
    if (order) order.click();
    else say('That has been dealt with.');
  };
  const onclick = () => readFirst('item', {id: idOf(n, 'item')}, open);
  return button(text, onclick, {kind, of: n.item?.title ?? n.target});
}

function resolveFirst({effects}) {
  const unknown = effects.find((effect) => effect.state === 'unknown');
  return unknown && resolve(unknown);
}

const raise = (n) => withItem('Raise the cap', n, ({item, spent}) => item.max_spend && raiseCap(item, spent));

function question({item}) {
  const gate = item.gates.at(-1);
  const usual = gate.stage === 'review' ? 'Its result needs acceptance' : 'It needs approval to start';
  return [h('bdi', gate.question ?? usual), gate.revision && [' · ', h('code', gate.revision)]];
}

// Each has the label of its filter, the word on its badge and that badge's tone, and what its row shows. Where it has
// no detail, or that returns nothing, the row has the mesh's own words.
export const remedies = {
  effect_unknown: {
    label: 'Unknown effects',
    word: 'unknown effect',
    tone: 'bad',
    what: item,
    action: (n) => withItem('Resolve', n, resolveFirst, 'solid'),
  },
  crash_loop: {
    label: 'Crash loops',
    word: 'crash loop',
    tone: 'bad',
    what: (n) => agent(`keeps crashing: at least ${number(n.crashes)} times in a row`)(n),
    action: (n) => freeze(n.agent),
  },
  goal_stuck: {
    label: 'Stuck goals',
    word: 'stuck',
    tone: 'bad',
    what: (n) => goalLink(idOf(n, 'item'), n.item?.title ?? `Goal ${idOf(n, 'item').slice(-8)}`),
    detail: ({cause}) => cause && ['Step ', itemLink(cause.id, cause.title), ': ', h('bdi', localTimes(cause.why))],
    action: (n) => (n.cause ? mend(n.cause) : linkButton('Find the cause', failedSteps(n))),
  },
  spend_capped: {
    label: 'At their cap',
    word: 'at its cap',
    tone: 'bad',
    what: item,
    detail: (n) => `It has reached its cap of ${number(n.item.max_spend)}`,
    action: raise,
  },
  budget_exhausted: {
    label: 'Spent budgets',
    word: 'no budget',
    tone: 'bad',
    what: agent('has spent its budget'),
    detail: (n) => n.budget && spent(n),
    action: (n) => setBudget(n.budget),
  },
  agent_absent: {
    label: 'Absent agents',
    word: 'absent',
    tone: 'bad',
    what: agent('is absent'),
    action: (n) => [n.freeze && unfreeze(n.freeze), stopExpecting(n.agent)],
  },
  restored: {
    label: 'Held after a restore',
    word: 'restored',
    tone: 'warn',
    what: item,
    detail: () => 'It may have run since the backup',
    action: (n) => retry(n.item),
  },
  gate_waiting: {
    label: 'Gates',
    word: 'gate',
    tone: 'warn',
    what: item,
    detail: question,
    action: (n) => decide(n.item),
  },
  operator_messaged: {
    label: 'Messages for you',
    word: 'message',
    tone: 'info',
    what: (n) => (n.agent ? agentLink(n.agent) : 'An operator'),
    detail: (n) => h('bdi', n.letter.text),
    action: (n) => answer(n.letter),
  },
  agent_blocked: {
    label: 'Blocked agents',
    word: 'blocked',
    tone: 'warn',
    what: agent('is blocked'),
    detail: (n) => h('bdi', n.detail ?? 'It gave no reason'),
    action: message,
  },
  agent_stalled: {
    label: 'Stalled agents',
    word: 'stalled',
    tone: 'warn',
    what: agent('has stalled'),
    detail: (n) => h('bdi', n.detail ?? 'It has shown no progress for longer than its limit'),
    action: (n) => kill({id: n.session, agent: n.agent}),
  },
  queue_unserved: {
    label: 'Queues with no worker',
    word: 'no worker',
    tone: 'warn',
    what: (n) => ['Queue ', queueLink(idOf(n, 'queue')), ' has no worker'],
    detail: ({queue}) =>
      queue?.workers === 0 && ['Start one: ', code(`muster work serve --queue ${queue.name} --agent NAME -- COMMAND`)],
    action: (n) => linkButton('See its items', address('work', '', {queue: idOf(n, 'queue'), state: 'ready'})),
  },
  schedule_refused: {
    label: 'Refused schedules',
    word: 'refused',
    tone: 'warn',
    what: (n) => ['Schedule ', scheduleLink(idOf(n, 'schedule')), ' could not add its item'],
    action: (n) => [runNow(idOf(n, 'schedule')), pauseSchedule(idOf(n, 'schedule'))],
  },
  monitor_unattended: {
    label: 'Unattended monitors',
    word: 'unattended',
    tone: 'warn',
    what: (n) => itemLink(idOf(n, 'item'), n.target),
    detail: () => ['Nobody is reading it. Start an observer: ', code('muster monitor serve')],
    action: (n) => withItem('Wake', n, ({item}) => item.waiting_for === 'monitor' && retry(item)),
  },
  work_failed: {
    label: 'Failed items',
    word: 'failed',
    tone: 'bad',
    what: (n) => [idOf(n, 'item') ? item(n) : 'An item', ' failed, run by ', agentLink(n.agent)],
    action: (n) => (n.item ? mend(n.item) : withItem('Retry', n, ({item}) => item.state === 'failed' && retry(item))),
  },
  agent_session_failed: {
    label: 'Exits with an error',
    word: 'crashed',
    tone: 'bad',
    what: agent('exited with an error'),
    detail: (n) => !n.detail && ended(n),
    action: openAgent,
  },
  agent_session_silent: {
    label: 'Gone silent',
    word: 'silent',
    tone: 'bad',
    what: agent('went silent'),
    detail: (n) => !n.detail && ended(n),
    action: openAgent,
  },
  message_unanswered: {
    label: 'Unanswered messages',
    word: 'unanswered',
    tone: 'warn',
    what: agent('left a message unanswered'),
    action: message,
  },
  warning: {
    label: 'Warnings from the mesh',
    word: 'warning',
    tone: 'warn',
    what: () => 'The mesh has a warning',
    detail: (n) => h('div.prose', sentence(n.detail), '\nCheck the mesh with ', code('muster doctor')),
    action: () => copy(command('muster doctor')),
  },
  budget_low: {
    label: 'Low budgets',
    word: 'low budget',
    tone: 'warn',
    what: (n) => (idOf(n, 'item') ? ['Item ', item(n), ' is near its cap'] : agent('is low on budget')(n)),
    detail: (n) => n.budget && spent(n),
    action: (n) => (n.budget ? setBudget(n.budget) : raise(n)),
  },
  paused: {
    label: 'Paused',
    word: 'paused',
    tone: 'plain',
    what: (n) => (n.queue ? ['Queue ', queueLink(n.queue.name)] : item(n)),
    detail: ({queue}) => queue && `It is paused, and holds ${plural(queue.waiting + queue.ready, 'item')}`,
    action: (n) => (n.queue ? resumeQueue(n.queue.name) : resume(n.item)),
  },
};

// remedyFor also serves a kind that only a newer mesh knows.
export function remedyFor(kind) {
  if (Object.hasOwn(remedies, kind)) return remedies[kind];
  const word = kind.replaceAll('_', ' ');
  return {label: sentence(word), word, tone: 'warn', what: agent('has an alarm'), action: openAgent};
}
