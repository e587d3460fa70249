import {h} from './dom.js';
import {claimCard, leaseCard} from './holdings.js';
import {now} from './live.js';
import {messages} from './messages.js';
import {freeze, kill, unfreeze} from './orders.js';
import {actions, ago, badge, card, clock, duration, heading, itemLink, nothing, onward, plural, prose, short, tone} from './parts.js';
import {address} from './route.js';
import {itemTable} from './work.js';

// ending returns a session's state, the word for it, and what else is known of how it ended.
function ending(s) {
  const said = s.end_note ? `: ${s.end_note}` : '';
  switch (s.reason) {
    case undefined: return [s.status, s.status, s.note];
    case 'signed_out': return s.exit_code ? ['failed', `exit ${s.exit_code}`, `Signed out with an error${said}`] : [s.reason, 'signed out', s.end_note];
    case 'abandoned': return [s.reason, s.reason, `Silent for its grace of ${duration(s.grace_ms)}${s.last_beat_at ? `; last heard at ${clock(Date.parse(s.last_beat_at))}` : ''}`];
    case 'expired': return [s.reason, s.reason, 'Reached the end of its lifetime'];
    case 'killed': return [s.reason, s.reason, `${s.frozen ? 'Frozen' : 'Killed'} by ${s.ended_by ?? 'an operator'}${said}`];
    default: return [s.reason, s.reason, s.end_note];
  }
}

function timeline(sessions) {
  const at = now(), starts = s => Date.parse(s.started_at), ends = s => s.ended_at ? Date.parse(s.ended_at) : at;
  const first = Math.min(...sessions.map(starts)), last = Math.max(first + 1, ...sessions.map(ends));
  const percent = ms => (100 * ms / (last - first)).toFixed(2) + '%';
  return h('ul.timeline',
    h('li.axis', {key: 'axis', 'aria-hidden': 'true'}, h('div'), h('div.pair', h('span', clock(first)), h('span', last === at ? 'now' : clock(last))), h('div')),
    sessions.map(s => {
      const [state, word, detail] = ending(s), labels = Object.entries(s.labels ?? {}).map(pair => pair.join('=')).join('  ');
      return h('li.row', {key: s.id},
        h('div', short(s.id), ' ', badge(state, word), s.stalled && !s.reason && badge('stalled'), s.retiring && !s.reason && badge('retiring')),
        h('svg.span', {class: tone(state), role: 'img', 'aria-label': `From ${clock(starts(s))} to ${s.ended_at ? clock(ends(s)) : 'now'}`},
          h('line', {x1: 0, x2: '100%', y1: 8, y2: 8}),
          h('rect', {x: percent(starts(s) - first), width: percent(Math.max(0, ends(s) - starts(s))), y: 4, height: 8, rx: 4}),
          h('circle', {cx: percent(ends(s) - first), cy: 8, r: 5, class: s.reason ? '' : 'alive'})),
        h('div.actions', h('span.when', duration(ends(s) - starts(s))), !s.reason && kill(s)),
        h('div.about', prose([s.title, detail].filter(Boolean).join(' · ')), s.item && h('div', 'On item ', itemLink(s.item)), labels && h('bdi.line.mono', {title: labels.slice(0, 2000)}, labels.slice(0, 500))));
    }));
}

export const agent = {
  title: ({id}) => id,
  section: 'agents',
  ask: ({id, values}) => ['agent', {...values, name: id}],
  draw(a) {
    const items = [...a.work.items, ...a.finished.toReversed()], {sessions, next_page} = a.history;
    const unless = (part, text) => nothing(a.missing.includes(part) ? 'This could not be read.' : text);
    return [
      heading(a.name, a.frozen ? badge('frozen') : badge(a.live ? 'working' : 'idle', a.live ? plural(a.live, 'live session') : 'not running'),
        actions(h('a.button', {href: address('graph', '', {q: a.name})}, 'Graph'), a.frozen ? unfreeze(a.frozen) : freeze(a.name))),
      a.frozen?.at && h('div.notice', {key: 'frozen'}, h('span', 'Frozen ', ago(a.frozen.at), ' by ', h('bdi', a.frozen.by ?? 'an operator'), a.frozen.tree && ', with its descendants', '.'), prose(a.frozen.note)),
      h('div.columns', {key: 'columns'},
        h('div',
          card('Sessions', {}, sessions.length > 0 ? timeline(sessions) : unless('sessions', 'The ledger has no session of this agent.'), onward(next_page, 'Latest', 'Older')),
          a.leases.total > 0 && leaseCard(a.leases), a.claims.total > 0 && claimCard(a.claims),
          a.leases.total + a.claims.total === 0 && card('Holdings', {}, nothing('It has no lease and no claim.')),
          card('Work', {}, items.length > 0 ? itemTable(items) : unless('work', 'It has taken no item, and is assigned none.'), a.work.next_page && nothing('It has more unfinished items than these.'))),
        h('div', messages(a.name, a.messages, unless('messages', 'No messages.')))),
    ];
  },
};
