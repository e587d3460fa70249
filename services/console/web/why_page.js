// The page that follows a wait to its cause, and offers what would free it.
import {h} from './dom.js';
import {linkButton} from './lists.js';
import {content} from './live.js';
import {decide, kill, raiseCap, resolve, resume, retry, revoke, skip} from './orders.js';
import {actions, age, badge, card, command, heading, number, plural, sentence} from './parts.js';
import {resumeQueue} from './queues.js';
import {address} from './route.js';
import {runNow} from './schedules.js';

// Each of these leads to the page of what a link or a fix names.
const toItem = ({item}) => item && linkButton('Item', address('item', item), item.slice(-8));
const toAgent = ({agent}) => agent && linkButton('Agent', address('agent', agent), agent);
const toQueue = ({queue}) => queue && linkButton('Queue', address('queues', '', {q: queue}), queue);
const toSchedule = ({schedule}) => schedule && linkButton('Schedule', address('schedule', schedule), schedule);
const toHolders = ({resource}) => resource && linkButton('Holders', address('holdings', '', {q: resource}), resource);

// Each returns a fix's button, given its item as that was read just after. Some fixes are only a command.
const buttons = {
  approve: (_, {item}) => item.waiting_for === 'gate' && decide(item)[0],
  reject: (_, {item}) => item.waiting_for === 'gate' && decide(item)[1],
  retry: (_, {item}) => retry(item),
  skip: (_, {item}) => skip(item),
  resolve: (_, {effects}) =>
    effects
      .filter((effect) => effect.state === 'unknown')
      .slice(0, 1)
      .map(resolve),
  resume: (fix, detail) => (detail ? resume(detail.item) : (toSchedule(fix) ?? resumeQueue(fix.queue))),
  raise: (fix, detail) =>
    detail
      ? raiseCap(detail.item, detail.spent)
      : (toQueue(fix) ?? linkButton('Budget', address('budgets', '', {q: fix.agent}), fix.agent)),
  start: (fix) => fix.schedule && runNow(fix.schedule),
  revoke: (fix) => (fix.fence ? revoke(fix) : toHolders(fix)),
  kill: (fix) => kill({id: fix.session, agent: fix.agent}),
  unfreeze: toAgent,
  message: (fix, _, cause) =>
    cause.reason === 'answer'
      ? linkButton('Answer', address('', '', {show: 'operator_messaged', q: fix.agent}), fix.agent)
      : linkButton('Message', address('agent', fix.agent, {write: 1}), fix.agent),
};

function fixCard({outlook, chain, fixes, items}) {
  const row = (fix) =>
    h(
      'li.row',
      {key: fix.command},
      h('div.what', h('div', sentence(fix.text)), h('code.command', command(fix.command))),
      actions(Object.hasOwn(buttons, fix.action) && buttons[fix.action](fix, items[fix.item], chain.at(-1))),
    );
  const aim = outlook === 'clear' ? 'To hurry it' : 'To free it';
  return fixes.length > 0 && card(fixes.length > 1 ? `${aim}, do one of these` : aim, {}, h('ul', fixes.map(row)));
}

const linkRow = (link, mark, tag) => [
  link.omitted > 0 && h('li.row.quiet', `${plural(link.omitted, 'link')} left out`),
  h(
    'li.row',
    h('span.place', mark),
    h('div.what', h('bdi', sentence(link.text)), link.since && h('span.quiet', ' · for ', age(link.since)), ' ', tag),
    actions(toItem(link) ?? toSchedule(link) ?? toAgent(link) ?? toQueue(link) ?? toHolders(link)),
  ),
];

function chainCard({outlook, chain, cycle, partial}) {
  const last = cycle ? badge('stuck', `waits for link ${cycle}`) : outlook !== 'clear' && badge('blocked', 'the cause');
  return card(
    'What it waits for',
    {},
    partial && h('p.cut', 'There was too much to follow it all, so this may not be the only cause.'),
    h(
      'ul',
      chain.map((link, i) => linkRow(link, i + 1, i === chain.length - 1 && last)),
    ),
  );
}

const heldUpCard = (links) =>
  links &&
  card(
    'What it holds up',
    {},
    h(
      'ul',
      links.map((link, i) => linkRow(link, i + 1)),
    ),
  );

const othersCard = ({others, more_others: more = 0}) =>
  others &&
  card(
    'It also needs a person because',
    {count: number(others.length + more)},
    h(
      'ul',
      others.map((link) => linkRow(link, '•')),
      more > 0 && h('li.row.quiet', `And ${number(more)} more`),
    ),
  );

function verdict({outlook, chain, cycle}) {
  if (outlook === 'clear') return badge('working', 'nothing here waits for a person');
  const presumed = chain.slice(cycle ? cycle - 1 : 0).some((link) => link.presumed);
  if (outlook !== 'deadlock') return badge('blocked', presumed ? 'probably needs a person' : 'needs a person');
  return badge('stuck', presumed ? 'probably a deadlock' : 'deadlock');
}

export const why = {
  title: () => 'Why',
  section: '',
  ask: ({values: {item, agent, resource}}) => ['why', {item, agent, resource}],
  draw: (account) => [
    // A heading outlasts a change of address, but the verdict on one wait says nothing of the next.
    heading('Why is it not moving?', !content.outdated && verdict(account)),
    h('div.why', chainCard(account), heldUpCard(account.held_up), fixCard(account), othersCard(account)),
  ],
};
