// The cards of an item's page that tell what has happened to it.
import {h} from './dom.js';
import {stacked} from './lists.js';
import {now} from './live.js';
import {resolve} from './orders.js';
import {
  actions,
  agentLink,
  ago,
  badge,
  card,
  clock,
  duration,
  facts,
  nothing,
  number,
  pager,
  prose,
  sentence,
  short,
} from './parts.js';

export const code = (text) => text && h('code', text);

const quietly = (text) => text && h('div.quiet', prose(text));

export const effects = (list) =>
  list.length > 0 &&
  card(
    'Effects',
    {count: number(list.length)},
    stacked(list, (effect) => effect.key, {
      'Effect.wide': (effect) => [prose(effect.key), quietly(effect.intent)],
      'State.fit': (effect) => badge(effect.state),
      'Receipt.half': (effect) => prose(effect.receipt),
      'Begun.fit': (effect) => ago(effect.begun_at),
      'Actions.end': (effect) => effect.state === 'unknown' && actions(resolve(effect)),
    }),
  );

const usualQuestions = {start: 'May it start?', review: 'Is the result accepted?'};

export const gates = (list) =>
  list &&
  card(
    'Gates',
    {},
    stacked(list.toReversed(), (gate) => gate.asked_at, {
      'Question.wide': (gate) => [
        prose(gate.question ?? usualQuestions[gate.stage]),
        quietly([gate.by, gate.note].filter(Boolean).join(': ')),
      ],
      'Revision.half': (gate) => code(gate.revision),
      'State.fit': (gate) => badge(gate.state),
      'Asked.fit': (gate) => ago(gate.asked_at),
    }),
  );

const took = ({started_at, ended_at}) => duration((ended_at ? Date.parse(ended_at) : now()) - Date.parse(started_at));

export const attempts = (list) =>
  list.length > 0 &&
  card(
    'Attempts',
    {},
    stacked(list.toReversed(), (attempt) => attempt.number, {
      'Attempt.wide': (attempt) => [
        h(
          'div.pair',
          h('span.quiet', attempt.number),
          h('span.line', agentLink(attempt.agent)),
          short(attempt.session),
        ),
        quietly(attempt.note),
      ],
      'Outcome.fit': (attempt) => badge(attempt.outcome ?? 'running'),
      'Started.fit': (attempt) => ago(attempt.started_at),
      'Took.fit': took,
    }),
  );

const evidenceLine = ({text, revision}) => `• ${text}${revision ? ` (at ${revision})` : ''}`;

export const handoff = (note) =>
  note &&
  card(
    'Handoff',
    {},
    facts({
      Progress: prose(note.progress),
      Next: prose(note.next),
      Revision: code(note.revision),
      Evidence: prose(note.evidence.map(evidenceLine).join('\n')),
      Noted: [ago(note.at), ' by ', agentLink(note.agent)],
    }),
  );

export const monitor = (m) =>
  m &&
  card(
    'Monitor',
    {},
    facts({
      Target: prose(m.target),
      State: badge(m.unattended ? 'unattended' : m.state),
      Observer: m.observer && agentLink(m.observer.agent),
      'Last seen': m.observed_at && [prose(m.observation), ago(m.observed_at)],
      Problem: prose(m.problem),
    }),
  );

const author = ({actor, by}) => (actor ? agentLink(actor) : h('bdi', by ?? 'an operator'));

const orderRow = (order) =>
  h(
    'li.row.letter',
    {key: order.n},
    h('div.pair', h('span.line', h('b', sentence(order.what)), ' by ', author(order)), ago(order.at)),
    quietly(order.about),
    prose(order.note),
  );

export function pastOrders(page) {
  const {rows, reading, since} = page;
  return (
    (rows.length > 0 || since) &&
    card(
      'Orders',
      {},
      h('ul', rows.map(orderRow)),
      reading && nothing('Looking for older ones…'),
      since && nothing(`Any from before ${clock(Date.parse(since))} cannot be shown.`),
      pager(page, 'orders'),
    )
  );
}
