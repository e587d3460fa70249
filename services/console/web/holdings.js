import {h} from './dom.js';
import {revoke} from './orders.js';
import {actions, age, agentLink, card, heading, leased, line, nothing, number, pager, plural, searchBox, short, table} from './parts.js';

const resource = held => line(held.resource, 'mono'), holder = held => agentLink(held.agent), since = held => age(held.at), undo = held => actions(revoke(held));

export const leaseCard = (leases, none) => card('Leases', {count: leases.total > 0 && plural(leases.total, 'resource')},
  leases.total === 0 ? nothing(none) : table(leases.rows, lease => `${lease.fence} ${lease.resource}`, {
    'Resource.wide': lease => line(leased(lease), 'mono'), 'Agent.fit': holder, 'Session.fit': lease => short(lease.session),
    'Fence.fit': lease => h('code', lease.fence), 'Held for.fit': since, 'Actions.end': undo,
  }), pager(leases, 'leases'));

export const claimCard = (claims, none) => card('Claims', {count: claims.total > 0 && number(claims.total)},
  claims.total === 0 ? nothing(none) : table(claims.rows, claim => claim.resource, {
    'Resource.wide': resource, 'Agent.fit': holder, 'Held for.fit': since, 'Actions.end': undo,
  }), pager(claims, 'claims'));

export const holdings = {
  title: () => 'Holdings',
  ask: ({values}) => ['holdings', values],
  draw: ({leases, claims}, {values: {q}}) => [
    heading('Holdings', searchBox('Search by resource or agent')),
    leaseCard(leases, q ? 'No lease matches.' : 'No lease is held. A lease gives one session the use of a resource, and ends with it.'),
    claimCard(claims, q ? 'No claim matches.' : 'Nothing is claimed. A claim keeps other agents out of a resource, and outlives sessions.'),
  ],
};
