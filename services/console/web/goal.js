import {h} from './dom.js';
import {goalLink, needsReason} from './goals.js';
import {filterTabs, firstSteps, linkButton, meter, spendTone} from './lists.js';
import {decide, pause, raiseCap, resume} from './orders.js';
import {actions, duration, heading, nothing, number, pager, plural, prose, searchBox, sentence} from './parts.js';
import {address, here} from './route.js';
import {tree} from './steps.js';
import {lived, timeline} from './timeline.js';
import {atGate, itemBadge, whyItem} from './work.js';

const filters = {
  critical: 'critical path',
  running: 'running',
  ready: 'ready',
  waiting: 'waiting',
  done: 'done',
  failed: 'failed',
};

function orders(item, spent) {
  const open = !item.finished_at;
  return actions(
    atGate(item) && decide(item),
    open && item.max_spend && raiseCap(item, spent),
    open && (item.paused ? resume(item) : pause(item)),
    linkButton('Details', address('item', item.id)),
    whyItem(item),
  );
}

const figure = (value, label, bar) => h('div.figure', h('b', value), h('span', label), bar);

function figures(goal) {
  const {
    item,
    totals: {items, states, spent, time_ms, started_at},
    chain,
    cut,
  } = goal;
  const steps = items - 1;
  const done = (states.done ?? 0) - (item.state === 'done' ? 1 : 0);
  const cap = item.max_spend;
  const {start, end} = lived(goal);
  const spentOfCap = () =>
    figure(`${number(spent)} of ${number(cap)}`, 'spent of its cap', meter(spent, cap, spendTone(spent, cap)));
  return h(
    'div.figures.four',
    figure(`${number(done)} of ${number(steps)}`, 'steps done', meter(done, steps, item.stuck ? 'bad' : 'good')),
    cap ? spentOfCap() : figure(number(spent), 'spent, with no cap'),
    started_at
      ? figure(duration(end - start), `elapsed, with ${duration(time_ms)} of work`)
      : figure('–', 'not started'),
    cut
      ? figure('–', 'too many steps for a critical path')
      : figure(plural(chain, 'step'), item.finished_at ? 'decided its end' : 'on its expected critical path'),
  );
}

function tools(goal, {view, fold}) {
  const choose = (name, value) =>
    h('a', {href: here({view: value}), 'aria-current': (view === 'timeline') === !!value && 'true'}, name);
  const nested = goal.steps.rows.some((step) => step.beneath > 0 || step.depth > 1);
  return h(
    'div.heading',
    {key: 'tools'},
    h('nav.switch', {'aria-label': 'Views'}, choose('Tree', ''), choose('Timeline', 'timeline')),
    (nested || fold) && linkButton(fold ? 'Unfold all' : 'Fold all', here({fold: fold ? '' : 'all', from: ''})),
    searchBox('Search steps by title, key or agent'),
  );
}

function stepCard(goal, {view}) {
  const {steps} = goal;
  const draw = () => (view === 'timeline' ? timeline(goal) : tree(steps.rows));
  return h(
    'section.card',
    {key: 'steps'},
    filterTabs(steps, filters),
    goal.cut && h('p.cut', `These are its first ${number(steps.listed)} steps. Open one that has steps to see those.`),
    steps.total > 0 ? draw() : nothing('No step matches.'),
    pager(steps, 'from'),
  );
}

const noSteps = (item) =>
  firstSteps(
    'It has no steps',
    'A step is an item that has this one as its parent:',
    `muster work add --parent ${item.id.slice(-8)} TITLE`,
  );

export const goal = {
  title: ({id}) => `Goal ${id.slice(-8)}`,
  section: 'goals',
  ask: ({id, values: {q, show, from, fold}}) => ['goal', {id, q, show, from, fold}],
  draw(goal, {values}) {
    const {item} = goal;
    return [
      heading(h('bdi.brief', {title: item.title}, item.title), itemBadge(item), orders(item, goal.totals.spent)),
      (needsReason(item) || item.parent) &&
        h(
          'div.standing',
          {key: 'standing'},
          needsReason(item) && prose(sentence(item.why)),
          item.parent && goalLink(item.parent, 'Up to its parent', {view: values.view}),
        ),
      goal.steps.listed > 0 ? [figures(goal), tools(goal, values), stepCard(goal, values)] : noSteps(item),
    ];
  },
};
