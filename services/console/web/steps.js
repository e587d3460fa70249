// The steps of a goal, as a tree.
import {h} from './dom.js';
import {goalLink, needsReason} from './goals.js';
import {spend, stacked} from './lists.js';
import {actions, agentLink, duration, itemLink, line, number, sentence} from './parts.js';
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

export function stepName(step, detail) {
  const {view} = route().values;
  const link = step.beneath ? goalLink(step.id, step.title, {view}) : itemLink(step.id, step.title);
  const indents = Array.from({length: Math.min(step.depth - 1, deepest)}, () => h('span.indent'));
  return h(
    'div.step',
    {class: step.critical && 'critical'},
    indents,
    folder(step),
    h(
      'div.what',
      h(
        'div.pair',
        h('div.line', {class: step.beneath && 'strong'}, link),
        step.beneath && h('span.count', `${number(step.done_beneath ?? 0)}/${number(step.beneath)}`),
        step.critical && !step.beneath && h('span.mark', {title: 'On the critical path'}, 'critical'),
      ),
      detail,
    ),
  );
}

// A step that failed holds up what follows it, and the answer says how to go on.
export const whyStep = (step) => (step.state === 'failed' ? whyLink({item: step.id}, step.title) : whyItem(step));

const worker = ({worker: agent, tries}) =>
  agent && [agentLink(agent), tries > 1 && h('span.quiet.tries', `attempt ${number(tries)}`)];

export const tree = (steps) =>
  stacked(steps, (step) => step.id, {
    'Step.wide': (step) => stepName(step, needsReason(step) && line(sentence(step.why), 'quiet')),
    'State.fit': itemBadge,
    'Agent.fit': worker,
    'Work time.fit': (step) => step.total_time_ms > 0 && duration(step.total_time_ms),
    'Spent.fit': (step) => spend(step.total_spent, step.max_spend),
    'Actions.end': (step) => whyStep(step) && actions(whyStep(step)),
  });
