import {h} from './dom.js';
import {now} from './live.js';
import {cancel, decide, resolve, retry} from './orders.js';
import {output} from './output.js';
import {actions, agentLink, ago, badge, card, duration, facts, heading, itemLink, leased, number, prose, sentence, short, table} from './parts.js';
import {atGate, itemBadge} from './work.js';

const code = text => text && h('code', text);

function orders(item) {
  const finished = ['done', 'failed', 'cancelled'].includes(item.state);
  const resumable = finished ? item.state !== 'done' : item.restored || ['time', 'monitor', 'effect'].includes(item.waiting_for);
  return actions(atGate(item) && decide(item), resumable && retry(item), !finished && cancel(item));
}

const effects = list => list.length > 0 && card('Effects', {count: number(list.length)}, table(list, effect => effect.key, {
  'Effect.wide': effect => [prose(effect.key), h('div.quiet', prose(effect.intent))], 'State.fit': effect => badge(effect.state),
  'Receipt.half': effect => prose(effect.receipt), 'Begun.fit': effect => ago(effect.begun_at), 'Actions.end': effect => effect.state === 'unknown' && actions(resolve(effect)),
}));

const gates = list => list && card('Gates', {}, table(list.toReversed(), gate => gate.asked_at, {
  'Question.wide': gate => [prose(gate.question ?? {start: 'May it start?', review: 'Is the result accepted?'}[gate.stage]), h('div.quiet', prose([gate.by, gate.note].filter(Boolean).join(': ')))],
  'Revision.half': gate => code(gate.revision), 'State.fit': gate => badge(gate.state), 'Asked.fit': gate => ago(gate.asked_at),
}));

const attempts = list => list.length > 0 && card('Attempts', {}, table(list.toReversed(), attempt => attempt.number, {
  '#.fit': attempt => attempt.number, 'Agent.fit': attempt => [agentLink(attempt.agent), ' ', short(attempt.session)],
  'Outcome.fit': attempt => badge(attempt.outcome ?? 'running'), 'Note.wide': attempt => prose(attempt.note), 'Started.fit': attempt => ago(attempt.started_at),
  'Took.fit': attempt => duration((attempt.ended_at ? Date.parse(attempt.ended_at) : now()) - Date.parse(attempt.started_at)),
}));

const handoff = note => note && card('Handoff', {}, facts({
  Progress: prose(note.progress), Next: prose(note.next), Revision: code(note.revision),
  Evidence: note.evidence.length > 0 && prose(note.evidence.map(evidence => `• ${evidence.text}${evidence.revision ? ` (at ${evidence.revision})` : ''}`).join('\n')),
  Noted: [ago(note.at), ' by ', agentLink(note.agent)],
}));

const monitor = m => m && card('Monitor', {}, facts({
  Target: prose(m.target), State: badge(m.unattended ? 'unattended' : m.state), Observer: m.observer && agentLink(m.observer.agent),
  'Last seen': m.observed_at && [prose(m.observation), ago(m.observed_at)], Problem: prose(m.problem),
}));

export const item = {
  title: ({id}) => `Item ${id.slice(-8)}`,
  section: 'work',
  ask: ({id}) => ['item', {id}],
  draw: ({item, needs, ...detail}) => [
    heading(h('bdi', item.title), itemBadge(item), orders(item)),
    h('div.columns',
      h('div',
        card('Where it stands', {}, facts({
          Why: prose(sentence(item.why)), Next: item.next?.startsWith('muster ') ? code(item.next) : prose(sentence(item.next)), Body: prose(item.body), Result: prose(item.result),
          'Held by': item.held_by && itemLink(item.held_by),
          'Waits for': needs.length > 0 && needs.map(need => h('div', itemLink(need.id), ' ', badge(need.state))),
        })),
        output(item),
        effects(detail.effects), gates(item.gates), monitor(detail.monitor), handoff(detail.handoff), attempts(item.attempts)),
      h('div', card('Details', {}, facts({
        Id: code(item.id), Key: code(item.key), Queue: item.queue, Revision: code(item.revision), Priority: String(item.priority),
        Parent: item.parent && itemLink(item.parent), Children: detail.children && number(detail.children),
        Leases: item.leases && prose(item.leases.map(leased).join('\n')),
        Spent: item.max_spend ? `${number(detail.spent ?? 0)} of ${number(item.max_spend)}` : detail.spent && number(detail.spent),
        Assignee: item.assignee && agentLink(item.assignee), Failures: `${item.failures ?? 0} of ${item.max_failures}`,
        Added: [ago(item.added_at), ' by ', item.added_by ? agentLink(item.added_by) : 'an operator'], Finished: item.finished_at && ago(item.finished_at),
      })))),
  ],
};
