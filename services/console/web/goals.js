import {h} from './dom.js';
import {firstSteps, gauge, listCard, spend} from './lists.js';
import {actions, age, duration, heading, line, searchBox, sentence} from './parts.js';
import {address} from './route.js';
import {itemBadge, whyItem} from './work.js';

export const goalLink = (id, title, values) => h('a', {href: address('goal', id, values)}, h('bdi', title));

// The state says all that there is to say of the rest.
export function needsReason({state, stuck, blocked_by, waiting_for}) {
  const usual = ['prerequisites', 'children'].includes(blocked_by ?? waiting_for);
  return state === 'failed' || state === 'cancelled' || (state === 'waiting' && (stuck || !usual));
}

const progress = (goal) => gauge(goal.done_beneath ?? 0, goal.beneath, goal.stuck ? 'bad' : 'good');

const columns = {
  'Goal.wide': (goal) => [
    h('div.line', goalLink(goal.id, goal.title), goal.key && [' ', h('bdi.quiet.mono', goal.key)]),
    needsReason(goal) && line(sentence(goal.why), 'quiet'),
  ],
  'State.fit': itemBadge,
  'Steps done.fit': (goal) => goal.beneath > 0 && progress(goal),
  'Spent.fit': (goal) => spend(goal.total_spent, goal.max_spend),
  'Work time.fit': (goal) => goal.total_time_ms > 0 && duration(goal.total_time_ms),
  'Age.fit': (goal) => age(goal.added_at),
  'Actions.end': (goal) => whyItem(goal) && actions(whyItem(goal)),
};

export const filters = {unfinished: 'unfinished', stuck: 'stuck', done: 'done', failed: 'failed or cancelled'};

const none = () =>
  firstSteps(
    'There is no goal yet',
    'A goal is done when all its steps are. Add one with a file that has a step in each line:',
    'muster work add --goal "Ship the release" --file plan.jsonl',
  );

export const goals = {
  title: () => 'Goals',
  ask: ({values}) => ['goals', values],
  draw: (list) => [
    heading('Goals', list.listed > 0 && searchBox('Search by title or key')),
    list.listed > 0 ? listCard(list, {noun: 'goal', filters, key: (goal) => goal.id, columns}) : none(),
  ],
};
