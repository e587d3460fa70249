// The list of what needs a person.
import {h} from './dom.js';
import {linkButton} from './lists.js';
import {attention, live} from './live.js';
import {actions, agentLink, ago, badge, button, itemLink, number, sentence, tab} from './parts.js';
import {idOf, remedies, remedyFor} from './remedies.js';
import {address, narrow, route} from './route.js';
import {whyLink} from './why.js';

// The mesh does not know who has seen an event, so that is this browser's own note: a fleet, and a time.
export const seenNote = () => localStorage.getItem('seen') ?? '';

export const askAttention = () => attention.ask('attention', {seen: seenNote()}, true);

function showUnseen() {
  askAttention();
  if (route().page === '') narrow({from: ''});
}

// Another tab may mark them.
addEventListener('storage', (event) => event.key === 'seen' && showUnseen());

export const markSeen = (latest) =>
  button(
    'Mark as seen',
    () => {
      localStorage.setItem('seen', `${live.pulse.fleet} ${Date.parse(latest)}`);
      showUnseen();
    },
    {kind: 'bare', of: 'the failures and other past events'},
  );

export const counted = (count, more) => count > 0 && `${number(count)}${more ? '+' : ''}`;

// crashBadge marks an agent whose new session would otherwise pass for a healthy one.
export const crashBadge = (agent) => attention.data?.crashing.includes(agent) && badge('failed', 'crash loop');

// needCount is false if nothing needs a person.
export const needCount = ({needs, more}) => counted(needs, more);

function heldName(alarm) {
  const text = alarm.detail ?? `Session ${alarm.session?.slice(-8)}`;
  const item = idOf(alarm, 'item');
  return h('div.line.quiet', item ? itemLink(item, text) : h('bdi', text));
}

function heldBack({count, sample}) {
  const rest = count - sample.length;
  return [
    h('div.line.quiet', `${number(count)} more held back:`),
    sample.map(heldName),
    rest > 0 && h('div.line.quiet', `And ${number(rest)} more`),
  ];
}

function why(need) {
  const item = need.queue?.oldest ?? idOf(need, 'item');
  if (item) return whyLink({item}, need.item?.title ?? need.queue?.name ?? need.target);
  const aboutAgent = need.agent && !idOf(need, 'schedule') && !idOf(need, 'queue');
  return aboutAgent && whyLink({agent: need.agent}, need.agent);
}

// A summary of what was held back is about many things, and so leads to their agent.
const summary = {
  what: (need) => [agentLink(need.agent), ' had more alarms like one before'],
  detail: () => '',
  action: (need) => linkButton('Open', address('agent', need.agent), need.agent),
};

export function needRow(need) {
  const remedy = {...remedyFor(need.kind), ...(idOf(need, 'held') && summary)};
  const said = sentence(need.item?.why ?? need.detail);
  const detail = remedy.detail?.(need) || (said && h('bdi', {title: said}, said));
  return h(
    'li.row.need',
    {key: need.about},
    h('div.kind', h('span.badge', {class: remedy.tone}, remedy.word), need.at && ago(need.at)),
    h(
      'div.what',
      h(
        'div.pair',
        h('div.line', remedy.what(need)),
        need.exit_code !== undefined && h('code.exit', `exit ${need.exit_code}`),
      ),
      detail && h('div.detail.quiet', detail),
      need.held_back && heldBack(need.held_back),
    ),
    actions(remedy.action(need), why(need)),
  );
}

// kindTabs has a filter for each kind that there is, and for the one that is chosen.
export function kindTabs({found, counts}, chosen) {
  const known = new Set([...Object.keys(remedies), ...Object.keys(counts)]);
  const kinds = [...known].filter((kind) => counts[kind] > 0 || kind === chosen);
  const choose = (kind) => tab(remedyFor(kind).label, counts[kind] ?? 0, kind === chosen, {show: kind, from: ''});
  return h(
    'nav.chips',
    {'aria-label': 'Filter'},
    tab('All', found, !kinds.includes(chosen), {show: '', from: ''}),
    kinds.map(choose),
  );
}
