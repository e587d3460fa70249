import {h} from './dom.js';
import {stamp} from './format.js';
import {filters, goalLink} from './goals.js';
import {due, listCard, spend} from './lists.js';
import {
  actions,
  agentLink,
  badge,
  card,
  duration,
  facts,
  heading,
  itemLink,
  line,
  nothing,
  plural,
  prose,
  searchBox,
  sentence,
} from './parts.js';
import {queueLink} from './queues.js';
import {scheduleOrders, skipped, timing} from './schedules.js';
import {itemBadge, whyItem} from './work.js';

const columns = {
  'Run.wide': (run) => [
    h('div.line', (run.beneath ? goalLink : itemLink)(run.id, stamp(Date.parse(run.added_at)))),
    run.state !== 'done' && line(sentence(run.why), 'quiet'),
  ],
  'State.fit': itemBadge,
  'Agent.fit': (run) => run.worker && agentLink(run.worker),
  'Work time.fit': (run) => run.total_time_ms > 0 && duration(run.total_time_ms),
  'Spent.fit': (run) => spend(run.total_spent, run.max_spend),
  'Actions.end': (run) => whyItem(run) && actions(whyItem(run)),
};

const details = (s) =>
  card(
    'Details',
    {},
    facts({
      When: timing(s),
      Next: s.next.length > 0 && s.next.map((at) => h('div.next', h('span', stamp(Date.parse(at))), due(at))),
      Adds: [prose(s.title), s.steps && h('div.quiet', `as a goal of ${plural(s.steps, 'step')}`)],
      Queue: queueLink(s.queue),
      Overlap:
        s.overlap === 'queue' ? 'A run waits for an unfinished one' : 'A time is skipped while a run is unfinished',
      Missed:
        s.missed === 'none' ? 'Times in an outage are not made up for' : 'The last time in an outage is made up for',
      Lately: prose(skipped(s)),
      'Fleet file': s.owner,
    }),
  );

function noRuns({last}) {
  const text = last ? `Its runs have aged out. The last was ${last.outcome}.` : 'It has not run yet.';
  return h('section.card', nothing(text));
}

export const schedule = {
  title: ({id}) => `Schedule ${id}`,
  section: 'schedules',
  ask: ({id, values}) => ['schedule', {...values, name: id}],
  draw: ({schedule: s, runs}) => [
    heading([h('span.quiet', 'Schedule '), s.name], s.paused && badge('paused'), scheduleOrders(s)),
    h(
      'div.columns',
      h(
        'div',
        runs.listed === 0
          ? noRuns(s)
          : [
              h('div.heading', h('h2', 'Runs'), searchBox('Search by key or agent')),
              listCard(runs, {noun: 'run', filters, key: (run) => run.id, columns}),
            ],
      ),
      h('div', details(s)),
    ),
  ],
};
