import {h} from './dom.js';
import {meter, stacked} from './lists.js';
import {revoke} from './orders.js';
import {
  actions,
  age,
  agentLink,
  card,
  heading,
  leased,
  line,
  nothing,
  number,
  pager,
  plural,
  searchBox,
  short,
  tab,
} from './parts.js';
import {whyLink} from './why.js';

const holder = (held) => agentLink(held.agent);
const since = (held) => age(held.at);
const orders = (held) => actions(revoke(held), whyLink({resource: held.resource}, held.resource));

function slots({slots: count, holders, taken}) {
  const slot = (_, i) => h('span.slot', {class: taken.includes(i) && 'taken', title: `Slot ${i}`});
  const picture = taken.length > 0 ? Array.from({length: count}, slot) : meter(holders, count, 'info');
  const free = holders < count ? `${number(count - holders)} free` : 'none free';
  return [
    h('span.slots', {'aria-hidden': 'true'}, picture),
    h('span.quiet', `${number(holders)} of ${plural(count, 'slot')} taken, ${free}`),
  ];
}

const poolName = (pool) =>
  h(
    'div.pool',
    line(pool.resource, 'mono strong'),
    pool.slots ? slots(pool) : h('span.quiet', plural(pool.holders, 'reader')),
  );

// withPools puts a row for each pool before those of its holders.
function withPools(leases, pools) {
  const groups = Map.groupBy(leases, (lease) => lease.resource);
  return [...groups].flatMap(([resource, held]) => {
    const pool = pools.find((pool) => pool.resource === resource);
    return pool ? [{pool}, ...held.map((lease) => ({lease, pooled: true}))] : held.map((lease) => ({lease}));
  });
}

const ofLease =
  (show) =>
  ({lease}) =>
    lease && show(lease);
const leaseKey = ({lease, pool}) => (lease ? `${lease.fence} ${lease.resource}` : `pool ${pool.resource}`);

const leaseColumns = {
  'Resource.wide': ({lease, pool, pooled}) => {
    if (pool) return poolName(pool);
    return pooled ? line(lease.shared ? 'Reader' : `Slot ${lease.slot}`, 'quiet pooled') : line(leased(lease), 'mono');
  },
  'Agent.fit': ofLease(holder),
  'Session.fit': ofLease((lease) => short(lease.session)),
  'Fence.fit': ofLease((lease) => h('code', lease.fence)),
  'Held for.fit': ofLease(since),
  'Actions.end': ({lease, pool, pooled}) => {
    if (pool) return actions(whyLink({resource: pool.resource}, pool.resource));
    return pooled ? actions(revoke(lease)) : orders(lease);
  },
};

export const leaseCard = (leases, none, {pools = [], tabs} = {}) =>
  card(
    'Leases',
    {count: leases.total > 0 && number(leases.total)},
    tabs,
    leases.total === 0 ? nothing(none) : stacked(withPools(leases.rows, pools), leaseKey, leaseColumns),
    pager(leases, 'leases'),
  );

const claimColumns = {
  'Resource.wide': (claim) => line(claim.resource, 'mono'),
  'Agent.fit': holder,
  'Held for.fit': since,
  'Actions.end': orders,
};

export const claimCard = (claims, none) =>
  card(
    'Claims',
    {count: claims.total > 0 && number(claims.total)},
    claims.total === 0 ? nothing(none) : stacked(claims.rows, (claim) => claim.resource, claimColumns),
    pager(claims, 'claims'),
  );

const kinds = {'': 'all', plain: 'exclusive', slots: 'slots', shared: 'readers'};

const kindTabs = (chosen) =>
  h(
    'nav.tabs',
    {'aria-label': 'Filter'},
    Object.entries(kinds).map(([show, label]) => tab(label, undefined, show === chosen, {show, leases: ''})),
  );

const noLease = 'No lease is held. A lease gives one session the use of a resource, and ends with it.';
const noClaim = 'Nothing is claimed. A claim keeps other agents out of a resource, and outlives sessions.';

export const holdings = {
  title: () => 'Holdings',
  ask: ({values}) => ['holdings', values],
  draw: ({leases, claims, pools}, {values: {q, show = ''}}) => [
    heading('Holdings', searchBox('Search by agent, resource or path')),
    leaseCard(leases, q || show ? 'No lease matches.' : noLease, {
      pools,
      tabs: (leases.total > 0 || show) && kindTabs(show),
    }),
    claimCard(claims, q ? 'No claim matches.' : noClaim),
  ],
};
