// What needs a person, in the order in which it is shown.
import {h} from './dom.js';
import {live, now} from './live.js';
import {answer, decide, retry} from './orders.js';
import {actions, agentLink, ago, badge, button, itemLink, number, sentence, words} from './parts.js';
import {address} from './route.js';

// brief is how many of a kind are shown until all are asked for.
const brief = 4, alarmsFor = 24 * 3600e3;
const unfolded = new Set();

const alarmTexts = {
  agent_session_silent: 'went silent', agent_session_failed: 'exited with an error', work_failed: 'failed an item',
  budget_low: 'is low on budget', budget_exhausted: 'has spent its budget', message_unanswered: 'left a message unanswered',
  agent_stalled: 'has stalled', agent_blocked: 'is blocked', agent_absent: 'is absent',
};

// These are about an item or a queue, and no doing of the agent that they are raised under.
const waitTexts = {
  goal_stuck: 'A goal is stuck', spend_capped: 'A cap is reached', gate_waiting: 'A gate is waiting', effect_unknown: 'An effect is unknown',
  monitor_unattended: 'A monitor is unattended', queue_unserved: 'A queue has no worker', schedule_refused: 'A schedule could not add its item',
};

// The mesh does not know who has seen an alarm, so that is this browser's own note.
const seenKey = () => `seen ${live.pulse?.fleet}`;

// A window's summary is new when the window ends, even if the alarm that began it was seen.
function newAlarms({alarms, held_back}) {
  const seen = Math.max(Number(localStorage.getItem(seenKey())), now() - alarmsFor);
  return [...alarms, ...held_back.map(held => ({...held, at: held.summarized_at}))]
    .filter(alarm => Date.parse(alarm.at) > seen && alarm.kind !== 'operator_messaged') // The message itself is shown.
    .sort((a, b) => Date.parse(b.at) - Date.parse(a.at));
}

const entry = (key, what, detail, ...rest) => h('li.row', {key}, h('div.what', h('div.line', what), h('div.line.quiet', detail)), rest);
const open = (text, href) => h('a.button', {href}, text);

const itemOf = alarm => alarm.about?.startsWith('item/') && alarm.about.slice('item/'.length);

function heldName(alarm) {
  const text = alarm.detail ?? `Session ${alarm.session?.slice(-8)}`;
  return h('div.line.quiet', itemOf(alarm) ? itemLink(itemOf(alarm), text) : h('bdi', text));
}

function heldEntry(held) {
  const rest = held.count - held.sample.length;
  return h('li.row', {key: `held ${held.kind} ${held.agent} ${held.at}`},
    h('div.what',
      h('div.line', agentLink(held.agent), ` ${alarmTexts[held.kind] ?? words(held.kind)}: ${number(held.count)} more held back`),
      held.sample.map(heldName),
      rest > 0 && h('div.line.quiet', `And ${number(rest)} more`)),
    ago(held.at));
}

function alarmEntry(alarm) {
  if (alarm.sample) return heldEntry(alarm);
  const item = itemOf(alarm);
  const what = waitTexts[alarm.kind] ?? [alarm.agent && agentLink(alarm.agent), ' ', alarmTexts[alarm.kind] ?? words(alarm.kind)];
  return entry(`${alarm.kind} ${alarm.agent} ${alarm.about} ${alarm.at}`,
    [what, item && [' ', itemLink(item)], alarm.exit_code !== undefined && ` · exit ${alarm.exit_code}`, alarm.cleared_at && [' ', badge('cleared')]],
    [alarm.suppressed > 0 && `${number(alarm.suppressed)} like it were held back. `, alarm.detail ? h('bdi', alarm.detail) : alarm.session && `Session ${alarm.session.slice(-8)} has ended`],
    ago(alarm.at));
}

function gateEntry(item) {
  const gate = item.gates.at(-1), question = gate.question ?? (gate.stage === 'review' ? 'Its result needs acceptance' : 'It needs approval to start');
  return entry(item.id, itemLink(item.id, item.title), [h('bdi', question), gate.revision && [' · ', h('code', gate.revision)]], ago(gate.asked_at), actions(decide(item)));
}

const mailEntry = letter => entry(letter.id, letter.from ? agentLink(letter.from) : 'An operator', h('bdi', letter.text), ago(letter.sent_at), actions(answer(letter)));

function groups(a) {
  const alarms = newAlarms(a), items = (list, count = list.items.length) => ({rows: list.items, count, more: list.next_page && count === list.items.length});
  const standing = alarms.filter(alarm => !alarm.cleared_at), cleared = alarms.filter(alarm => alarm.cleared_at);
  const markSeen = () => {
    localStorage.setItem(seenKey(), Date.parse(alarms[0].at));
    live.draw();
  };
  return [
    {
      title: 'Alarms', tone: standing.length > 0 ? 'bad' : 'plain', rows: [...standing, ...cleared], count: standing.length, more: a.more_alarms && alarms.includes(a.alarms.at(-1)), show: alarmEntry,
      tool: button('Mark as seen', markSeen, {kind: 'bare'}),
    },
    {
      title: 'Blocked agents', rows: a.blocked.rows, count: a.blocked.total, all: address('agents', '', {status: 'blocked'}),
      show: s => entry(s.id, [agentLink(s.agent), ' ', h('bdi.quiet', s.title)], h('bdi', s.note ?? 'It gave no reason'), open('Message', address('agent', s.agent, {write: 1}))),
    },
    {title: 'Messages for you', rows: a.mail.messages, count: a.mail.messages.length, more: a.mail.next_page, show: mailEntry},
    {title: 'Gates', ...items(a.gates, a.work.gates), more: false, all: address('work', '', {state: 'waiting', for: 'gate'}), show: gateEntry},
    {title: 'Stuck goals', ...items(a.stuck), show: item => entry(item.id, itemLink(item.id, item.title), ['Find what failed: ', h('code', `muster work tree ${item.id.slice(-8)}`)])},
    {title: 'At their cap', ...items(a.capped), show: item => entry(item.id, itemLink(item.id, item.title), [sentence(item.why), ' · ', h('code', item.next)])},
    {
      title: 'Unknown effects', ...items(a.unknown), all: address('work', '', {unknown: 1}),
      show: item => entry(item.id, itemLink(item.id, item.title), h('bdi', sentence(item.why)), open('Resolve', address('item', item.id))),
    },
    {
      title: 'Unattended monitors', rows: a.unattended.rows, count: a.unattended.total, all: address('work', '', {state: 'waiting', for: 'monitor'}),
      show: m => entry(m.item, itemLink(m.item, m.target), ['Nobody is reading it. Start an observer: ', h('code', 'muster monitor serve')], h('span.when', 'due ', ago(m.due_at))),
    },
    {
      title: 'Held after a restore', ...items(a.restored), all: address('work', '', {state: 'waiting', for: 'operator'}),
      show: item => entry(item.id, itemLink(item.id, item.title), 'It may have run since the backup', actions(retry(item))),
    },
    {title: 'Warnings from the mesh', rows: a.warnings, count: a.warnings.length, show: text => h('li.row', {key: text}, text)},
  ].filter(group => group.rows.length > 0);
}

const counted = (count, more) => count > 0 && `${number(count)}${more ? '+' : ''}`;

// needCount is false if nothing needs a person.
export function needCount(attention) {
  const all = groups(attention);
  return counted(all.reduce((sum, group) => sum + group.count, 0), all.some(group => group.more));
}

export const needs = attention => groups(attention).map(({title, tone = 'warn', rows, count, more, all, show, tool}) => {
  const whole = unfolded.has(title);
  const fold = () => {
    unfolded[whole ? 'delete' : 'add'](title);
    live.draw();
  };
  return h('section.group', {key: title, class: tone},
    h('div.title', h('h3', title), h('span.count', counted(count, more)),
      rows.length > brief && (all ? h('a.button.bare', {href: all}, 'Show all') : h('button.bare', {onclick: fold}, whole ? 'Show fewer' : 'Show all')), tool),
    h('ul', rows.slice(0, whole ? rows.length : brief).map(show)));
});
