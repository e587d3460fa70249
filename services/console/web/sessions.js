// An agent's sessions, on one line of time.
import {h} from './dom.js';
import {now} from './live.js';
import {kill} from './orders.js';
import {isNarrowed, listControls} from './paging.js';
import {
  badge,
  card,
  clock,
  command,
  duration,
  exactDuration,
  itemLink,
  line,
  nothing,
  number,
  pager,
  prose,
  short,
  tone,
} from './parts.js';

// A freeze of a tree kills the sessions beneath an agent, and leaves their own agents free.
function killing(s) {
  const by = s.ended_by ?? 'an operator';
  if (!s.frozen) return `Killed by ${by}`;
  if (s.frozen_agent === s.agent) return `Frozen by ${by}`;
  if (s.frozen_agent) return `Killed when its ancestor ${s.frozen_agent} was frozen by ${by}`;
  return `Killed in a freeze by ${by}`;
}

function silence(s) {
  const heard = s.last_beat_at ? `; last heard at ${clock(Date.parse(s.last_beat_at))}` : '';
  return `Silent for its grace of ${exactDuration(s.grace_ms)}${heard}`;
}

// ending returns a session's state, the word for it, and what else is known of how it ended.
function ending(s) {
  const said = s.end_note ? `: ${s.end_note}` : '';
  switch (s.reason) {
    case undefined:
      return [s.status, s.status, s.note];
    case 'signed_out':
      if (!s.exit_code) return [s.reason, 'signed out', s.end_note];
      return ['failed', `exit ${s.exit_code}`, `Signed out with an error${said}`];
    case 'abandoned':
      return [s.reason, s.reason, silence(s)];
    case 'expired':
      return [s.reason, s.reason, 'Reached the end of its lifetime'];
    case 'killed':
      return [s.reason, s.reason, killing(s) + said];
    default:
      return [s.reason, s.reason, s.end_note];
  }
}

function timeline(sessions) {
  const at = now();
  const starts = (s) => Date.parse(s.started_at);
  const ends = (s) => (s.ended_at ? Date.parse(s.ended_at) : at);
  const first = Math.min(...sessions.map(starts));
  const last = Math.max(first + 1, ...sessions.map(ends));
  const percent = (ms) => `${((100 * ms) / (last - first)).toFixed(2)}%`;

  function span(s, state) {
    const label = `From ${clock(starts(s))} to ${s.ended_at ? clock(ends(s)) : 'now'}`;
    const width = percent(Math.max(0, ends(s) - starts(s)));
    return h(
      'svg.span',
      {class: tone(state), role: 'img', 'aria-label': label},
      h('line', {x1: 0, x2: '100%', y1: 8, y2: 8}),
      h('rect', {x: percent(starts(s) - first), width, y: 4, height: 8, rx: 4}),
      h('circle', {cx: percent(ends(s) - first), cy: 8, r: 5, class: s.reason ? '' : 'alive'}),
    );
  }

  function row(s) {
    const [state, word, detail] = ending(s),
      alive = !s.reason;
    return h(
      'li.row',
      {key: s.id},
      h(
        'div',
        short(s.id),
        ' ',
        badge(state, word),
        alive && s.stalled && badge('stalled'),
        alive && s.retiring && badge('retiring'),
      ),
      span(s, state),
      h('div.actions', h('span.when', duration(ends(s) - starts(s))), alive && kill(s)),
      h(
        'div.about',
        prose(s.title),
        prose(detail),
        s.item && h('div', 'On item ', itemLink(s.item)),
        line(
          Object.entries(s.labels ?? {})
            .map((pair) => pair.join('='))
            .join('  '),
          'mono',
        ),
      ),
    );
  }

  const axis = h('div.pair', h('span', clock(first)), h('span', last === at ? 'now' : clock(last)));
  return h(
    'ul.timeline',
    h('li.axis', {key: 'axis', 'aria-hidden': 'true'}, h('div'), axis, h('div')),
    sessions.map(row),
  );
}

// sessions shows unread in place of an empty list, if it is given.
export function sessions(name, page, unread) {
  const narrowed = isNarrowed('sessions');
  const none = unread || (narrowed ? 'No session matches.' : 'The ledger has no session of this agent.');
  return card(
    'Sessions',
    {},
    (page.total > 1 || narrowed) && listControls('sessions', ['live', 'ended', 'failed', 'killed']),
    page.limit &&
      h(
        'p.cut',
        `Only its last ${number(page.limit)} sessions are read. The rest are in `,
        h('code', command(`muster history ${name}`)),
      ),
    page.total > 0 ? timeline(page.rows) : nothing(none),
    pager(page, 'sessions'),
  );
}
