// The steps of a goal on a line of time: what has run, and then what is expected to.
import {h} from './dom.js';
import {now} from './live.js';
import {clock, duration, tone} from './parts.js';
import {stepName, whyStep} from './steps.js';
import {itemBadge} from './work.js';

// leastWidth keeps the briefest step in sight, as a percentage of the line.
const leastWidth = 0.6;
const second = 1000;
const minute = 60 * second;

// lived is from a goal's first attempt until its end, or until now.
export function lived({totals}) {
  const end = totals.finished_at ? Date.parse(totals.finished_at) : now();
  return {start: totals.started_at ? Date.parse(totals.started_at) : end, end};
}

// extent returns when a step began and ended, or nothing if it has done neither. One that was skipped takes no time.
function extent(step, {end}) {
  const began = step.began ?? step.finished_at;
  return began && [Date.parse(began), step.finished_at ? Date.parse(step.finished_at) : end];
}

function barLabel(past, {ahead}) {
  if (past) return `From ${clock(past[0])}, for ${duration(past[1] - past[0])}`;
  return ahead?.from_ms > 0 ? 'Not started, and follows other steps' : 'Not started';
}

function bar(step, span) {
  const place = (ms) => Math.min(Math.max((ms - span.start) / span.length, 0), 1) * 100;
  const rule = (x, kind) => h('line', {class: kind, x1: `${x}%`, x2: `${x}%`, y1: 0, y2: '100%'});
  const height = step.beneath ? 5 : 14;
  function block([from, to], kind) {
    const width = Math.max(place(to) - place(from), leastWidth);
    const x = Math.min(place(from), 100 - width);
    return h('rect', {key: kind, class: kind, x: `${x}%`, y: 17 - height / 2, width: `${width}%`, height, rx: 2});
  }
  const past = extent(step, span);
  const colours = `${tone(step.stuck ? 'stuck' : step.state)} ${step.critical ? 'critical' : ''}`;
  return h(
    'svg.bar',
    {class: colours.trim(), role: 'img', 'aria-label': barLabel(past, step)},
    [0, 25, 50, 75, 100].map((x) => rule(x)),
    span.left > 0 && rule(place(span.end), 'now'),
    step.ahead && block([span.end + step.ahead.from_ms, span.end + step.ahead.to_ms], 'ahead'),
    past && block(past, 'past'),
  );
}

function row(step, span) {
  const past = extent(step, span);
  return h(
    'li.row',
    {key: step.id},
    stepName(step),
    bar(step, span),
    h('span.when', past && duration(past[1] - past[0])),
    h('div.actions', itemBadge(step), whyStep(step)),
  );
}

function lastLabel({totals, guessed}, span) {
  if (span.left === 0) return totals.finished_at ? clock(span.end) : 'now';
  const unit = span.left >= minute ? minute : second;
  return guessed ? 'its end' : `about ${duration(Math.ceil(span.left / unit) * unit)} from now`;
}

function legend({guessed}) {
  const length = guessed
    ? 'No step is done yet, so they show only the order.'
    : 'They assume that nothing is held up, and that a step takes the median time of those that are done.';
  return h('p.legend-note', `The dashed line is now, and outlines are still to run. ${length}`);
}

export function timeline(goal) {
  const {start, end} = lived(goal);
  const span = {start, end, left: goal.left_ms, length: Math.max(end - start + goal.left_ms, 1)};
  return [
    h(
      'ul.gantt',
      h('li.axis', h('div.pair', h('span', start < end ? clock(start) : 'now'), h('span', lastLabel(goal, span)))),
      goal.steps.rows.map((step) => row(step, span)),
    ),
    span.left > 0 && legend(goal),
  ];
}
