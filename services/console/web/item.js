import {h} from './dom.js';
import {attempts, code, effects, gates, handoff, monitor, pastOrders} from './item_cards.js';
import {cancel, decide, edit, pause, raiseCap, resume, retry, skip} from './orders.js';
import {output} from './output.js';
import {
  actions,
  agentLink,
  ago,
  badge,
  card,
  clock,
  command,
  exactDuration,
  facts,
  heading,
  itemLink,
  leased,
  number,
  pager,
  plural,
  prose,
  sentence,
} from './parts.js';
import {address} from './route.js';
import {itemBadge, queueItems, whyItem} from './work.js';

// A title that is longer than this is set smaller, so that it can be shown whole.
const longTitle = 120;

const orders = ({item, offers, spent}) =>
  actions(
    offers.decide && decide(item),
    offers.retry && retry(item),
    offers.resume && resume(item),
    offers.raise_cap && raiseCap(item, spent),
    offers.skip && skip(item),
    offers.pause && pause(item),
    offers.edit && edit(item),
    offers.cancel && cancel(item),
    whyItem(item),
  );

function named(id, related) {
  const {title, key} = related[id] ?? {};
  return id && h('div.line', {title}, itemLink(id, title), key && [' ', h('bdi.quiet', key)]);
}

const standing = ({item, related}) =>
  card(
    'Where it stands',
    {},
    facts({
      Why: prose(sentence(item.why)),
      Next: item.next?.startsWith('muster ') ? code(command(item.next)) : prose(sentence(item.next)),
      'Held by': named(item.held_by, related),
      Body: prose(item.body),
      Result: prose(item.result),
    }),
  );

function awaited({awaited: page, related}) {
  const row = ({id, state}) =>
    h(
      'li.row',
      {key: id},
      h('div.what', named(id, related)),
      badge(state),
      whyItem({id, state, title: related[id]?.title}),
    );
  return (
    page.total > 0 && card('Waits for', {count: number(page.total)}, h('ul', page.rows.map(row)), pager(page, 'needs'))
  );
}

function spending({item, spent = 0}) {
  if (item.max_spend) return `${number(spent)} of ${number(item.max_spend)}`;
  return spent > 0 && number(spent);
}

const details = ({item, related, children}, spent) =>
  card(
    'Details',
    {},
    facts({
      Id: code(item.id),
      Key: code(item.key),
      Queue: !item.goal && queueItems(item.queue),
      Revision: code(item.revision),
      Priority: String(item.priority),
      Parent: named(item.parent, related),
      Children: children && h('a', {href: address('goal', item.id)}, plural(children, 'step')),
      Leases: item.leases && prose(item.leases.map(leased).join('\n')),
      Spent: spent,
      Assignee: item.assignee && agentLink(item.assignee),
      Failures: !item.goal && `${item.failures ?? 0} of ${item.max_failures}`,
      Timeout: item.timeout_ms && exactDuration(item.timeout_ms),
      'Not before': item.waiting_for === 'time' && item.not_before && clock(Date.parse(item.not_before)),
      Added: [ago(item.added_at), ' by ', item.added_by ? agentLink(item.added_by) : 'an operator'],
      Finished: item.finished_at && ago(item.finished_at),
    }),
  );

export const item = {
  title: ({id}) => `Item ${/^[\da-f-]{36}$/i.test(id) ? id.slice(-8) : id}`,
  section: 'work',
  ask: ({id, values}) => ['item', {...values, id}],
  draw: (page) => [
    heading(
      h('bdi', {class: page.item.title.length > longTitle && 'long'}, page.item.title),
      itemBadge(page.item),
      orders(page),
    ),
    h(
      'div.columns',
      {key: 'columns'},
      h(
        'div',
        standing(page),
        awaited(page),
        output(page.item),
        effects(page.effects),
        gates(page.item.gates),
        monitor(page.monitor),
        handoff(page.handoff),
        attempts(page.item.attempts),
      ),
      h('div', details(page, spending(page)), pastOrders(page.orders)),
    ),
  ],
};
