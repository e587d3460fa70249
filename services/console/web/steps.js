// The steps of a goal, as a tree and as a timeline.
import {h} from './dom.js';
import {goalLink, needsReason} from './goals.js';
import {spend, stacked} from './lists.js';
import {actions, agentLink, clock, duration, itemLink, line, number, sentence, tone} from './parts.js';
import {here, route} from './route.js';
import {whyLink} from './why.js';
import {itemBadge, whyItem} from './work.js';

// deepest is the most levels that a step is indented by, so that its title keeps some room.
const deepest = 6;

// The address lists the steps that are folded or, after the word all, those that are not.
function folder(step) {
  const {fold, q, show} = route().values;
  if (!step.beneath || q || show) return h('span.folder');
  const ids = new Set(fold ? fold.split(',') : []);
  const id = step.id.slice(-8);
  if (!ids.delete(id)) ids.add(id);
  return h('a.folder', {
    href: here({fold: [...ids].join(',')}),
    'aria-expanded': String(!step.folded),
    'aria-label': `${step.folded ? 'Unfold' : 'Fold'} ${step.title}`,
  });
}

function name(step, detail) {
  const {view} = route().values;
  const link = step.beneath ? goalLink(step.id, step.title, {view}) : itemLink(step.id, step.title);
  const indents = Array.from({length: Math.min(step.depth - 1, deepest)}, () => h('span.indent'));
  return h('div.step', {class: step.critical && 'critical'},
    indents,
    folder(step),
    h('div.what',
      h('div.pair',
        h('div.line', {class: step.beneath && 'strong'}, link),
        step.beneath && h('span.count', `${number(step.done_beneath ?? 0)}/${number(step.beneath)}`),
        step.critical && !step.beneath && h('span.mark', {title: 'On the critical path'}, 'critical')),
      detail));
}

// A step that failed holds up what follows it, and the answer says how to go on.
const why = step => step.state === 'failed' ? whyLink({item: step.id}, step.title) : whyItem(step);

const worker = ({worker: agent, tries}) =>
  agent && [agentLink(agent), tries > 1 && h('span.quiet.tries', `attempt ${number(tries)}`)];

export const tree = steps => stacked(steps, step => step.id, {
  'Step.wide': step => name(step, needsReason(step) && line(sentence(step.why), 'quiet')),
  'State.fit': itemBadge,
  'Agent.fit': worker,
  'Work time.fit': step => step.total_time_ms > 0 && duration(step.total_time_ms),
  'Spent.fit': step => spend(step.total_spent, step.max_spend),
  'Actions.end': step => why(step) && actions(why(step)),
});

// extent returns when a step began and ended, or nothing if it has done neither. One that was skipped takes no time.
function extent(step, {start, length}) {
  const began = step.began ?? step.finished_at;
  return began && [Date.parse(began), step.finished_at ? Date.parse(step.finished_at) : start + length];
}

function bar(step, span) {
  const place = ms => Math.min(Math.max((ms - span.start) / span.length, 0), 1) * 100;
  const times = extent(step, span);
  const rule = x => h('line', {x1: `${x}%`, x2: `${x}%`, y1: 0, y2: '100%'});
  const rules = [0, 25, 50, 75, 100].map(rule);
  if (!times) return h('svg.bar', {role: 'img', 'aria-label': 'Not started'}, rules);
  const width = Math.max(place(times[1]) - place(times[0]), 0.6);
  const height = step.beneath ? 5 : 14;
  const label = `From ${clock(times[0])}, for ${duration(times[1] - times[0])}`;
  const colour = tone(step.stuck ? 'stuck' : step.state);
  return h('svg.bar', {class: colour, role: 'img', 'aria-label': label},
    rules,
    h('rect', {
      class: step.critical && 'critical',
      x: `${Math.min(place(times[0]), 100 - width)}%`,
      y: 17 - height / 2,
      width: `${width}%`,
      height,
      rx: 2,
    }));
}

function timelineRow(step, span) {
  const times = extent(step, span);
  return h('li.row', {key: step.id},
    name(step),
    bar(step, span),
    h('span.when', times && duration(times[1] - times[0])),
    h('div.actions', itemBadge(step), why(step)));
}

export const timeline = (steps, span) => h('ul.gantt',
  h('li.axis',
    h('div.pair',
      h('span', clock(span.start)),
      h('span', `+${duration(span.length / 2)}`),
      h('span', span.over ? clock(span.start + span.length) : 'now'))),
  steps.map(step => timelineRow(step, span)));
