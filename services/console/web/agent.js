import {h} from './dom.js';
import {claimCard, leaseCard} from './holdings.js';
import {messages} from './messages.js';
import {freeze, unfreeze} from './orders.js';
import {actions, ago, badge, card, heading, nothing, number, pager, plural, prose} from './parts.js';
import {address} from './route.js';
import {sessions} from './sessions.js';
import {whyLink} from './why.js';
import {itemTable} from './work.js';

function standing({frozen, live}) {
  if (frozen) return badge('frozen');
  return live ? badge('working', plural(live, 'live session')) : badge('idle', 'not running');
}

const freezeNotice = ({at, by, tree, note}) =>
  h(
    'div.notice',
    {key: 'frozen'},
    h('span', 'Frozen ', ago(at), ' by ', h('bdi', by ?? 'an operator'), tree && ', with its descendants', '.'),
    prose(note),
  );

// items shows the list with that name. The page of work can search it, in that state.
function items(title, a, name, state) {
  const page = a[name];
  const all = h('a.button.bare', {href: address('work', '', {agent: a.name, state})}, page.basic ? 'All' : 'Search');
  return (
    page.rows.length > 0 &&
    card(
      title,
      {count: page.total > 0 && number(page.total), tools: all},
      itemTable(page.rows, 'Agent', 'Queue'),
      pager(page, name),
    )
  );
}

export const agent = {
  title: ({id}) => id,
  section: 'agents',
  ask: ({id, values}) => ['agent', {...values, name: id}],
  draw(a) {
    const unread = (part) => a.missing.includes(part) && 'This could not be read.';
    const work = [items('Work', a, 'work', ''), items('Finished work', a, 'finished', 'all')];
    return [
      heading(
        a.name,
        standing(a),
        actions(
          h('a.button', {href: address('graph', '', {agent: a.name})}, 'Graph'),
          a.frozen ? unfreeze(a.frozen) : freeze(a.name),
          whyLink({agent: a.name}, a.name),
        ),
      ),
      a.frozen?.at && freezeNotice(a.frozen),
      h(
        'div.columns',
        {key: 'columns'},
        h(
          'div',
          sessions(a.name, a.sessions, unread('sessions')),
          a.leases.total > 0 && leaseCard(a.leases),
          a.claims.total > 0 && claimCard(a.claims),
          a.leases.total + a.claims.total === 0 && card('Holdings', {}, nothing('It has no lease and no claim.')),
          work.some(Boolean)
            ? work
            : card('Work', {}, nothing(unread('work') || 'It has taken no item, and is assigned none.')),
        ),
        h('div', messages(a.name, a.messages, unread('messages'))),
      ),
    ];
  },
};
