import {h} from './dom.js';
import {firstSteps, gauge, listCard, siblings} from './lists.js';
import {field, offer} from './orders.js';
import {actions, age, badge, number, plural, searchBox} from './parts.js';
import {address} from './route.js';
import {whyLink} from './why.js';

export const queueLink = (name) => h('a.name', {href: address('queues', '', {q: name}), title: name}, name);

const pauseQueue = (name) =>
  offer('Pause', `queue ${name}`, '', {
    title: `Pause queue ${name}?`,
    about: h('p', 'No new attempt starts in it. Those that are running go on.'),
    verb: 'Pause queue',
    order: 'pause',
    body: () => ({queue: name}),
    done: () => `Queue ${name} is paused.`,
  });

export const resumeQueue = (name) =>
  offer('Resume', `queue ${name}`, '', {
    title: `Resume queue ${name}?`,
    about: h('p', 'Its workers may take its items again.'),
    verb: 'Resume queue',
    order: 'resume',
    body: () => ({queue: name}),
    done: () => `Queue ${name} is resumed.`,
  });

const setCap = ({name, max_running, owner}) =>
  offer('Set cap', `of queue ${name}`, '', {
    title: `Cap queue ${name}`,
    about: [
      h('p', 'This limits how many of its items run at once, across all workers. It stops none that are running.'),
      owner && h('p.quiet', `The fleet file of ${owner} declares it, and sets it again when it is next applied.`),
    ],
    fields: field('cap', 'Most at once (empty for no cap)', {type: 'number', min: 1, value: max_running ?? ''}),
    verb: 'Set the cap',
    order: 'set-queue',
    body: (form) => ({queue: name, max_running: Number(form.cap)}),
    done: ({max_running: cap}) =>
      `Queue ${name} ${cap ? `runs at most ${plural(cap, 'item')} at once` : 'has no cap'}.`,
  });

function state(queue) {
  if (queue.paused) return badge('paused');
  if (queue.ready > 0 && queue.workers === 0) return badge('stuck', 'no worker');
  if (queue.running >= queue.max_running) return badge('waiting', 'at its cap');
  return badge(queue.running > 0 ? 'running' : 'idle');
}

const itemsOf = (queue, state) => address('work', '', {queue: queue.name, state});
const count = (state) => (queue) =>
  queue[state] > 0 ? h('a', {href: itemsOf(queue, state)}, number(queue[state])) : h('span.quiet', '0');

const columns = {
  'Queue.wide': (queue) => h('div.line', h('a.name', {href: itemsOf(queue)}, queue.name)),
  'State.fit': state,
  'Ready.fit': count('ready'),
  'Waiting.fit': count('waiting'),
  'Running.fit': (queue) =>
    queue.max_running ? gauge(queue.running, queue.max_running, 'info') : count('running')(queue),
  'Oldest wait.fit': (queue) => queue.ready_since && age(queue.ready_since),
  'Workers.fit': (queue) => number(queue.workers),
  'Actions.end': (queue) =>
    actions(
      setCap(queue),
      queue.paused ? resumeQueue(queue.name) : pauseQueue(queue.name),
      queue.oldest && whyLink({item: queue.oldest}, `the oldest item of queue ${queue.name}`),
    ),
};

const filters = {unserved: 'with no worker', paused: 'paused', capped: 'with a cap'};

const none = () =>
  firstSteps(
    'No queue is in use',
    'A queue appears when it has an unfinished item, a worker, a cap or a pause. Start a worker:',
    'muster work serve --agent builder --queue builds -- ./build.sh',
  );

export const queueHeading = (search) => siblings({queues: 'Queues', budgets: 'Budgets'}, search);

export const queues = {
  title: () => 'Queues',
  ask: ({values}) => ['queues', values],
  draw: (list) => [
    queueHeading(list.listed > 0 && searchBox('Search by name')),
    list.listed > 0 ? listCard(list, {noun: 'queue', filters, key: (queue) => queue.name, columns}) : none(),
  ],
};
