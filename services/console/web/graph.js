import {h} from './dom.js';
import {layout} from './layout.js';
import {live} from './live.js';
import {agentLink, badge, card, heading, line, nothing, number, pager, searchBox, short, tab, table} from './parts.js';
import {whyAgent} from './roster.js';
import {address, here} from './route.js';

const verbs = {spawn: 'spawned', prompt: 'prompted', reply: 'replied to'};

// singled is the session under the pointer or the focus, whose edges stand out.
let singled = null;
const single = (id) => () => {
  singled = id;
  queueMicrotask(live.draw); // A patch may be what moved the focus.
};

const arrowhead = (kind) =>
  h(
    'marker',
    {
      id: `to-${kind}`,
      class: kind,
      viewBox: '0 0 8 8',
      refX: 7,
      refY: 4,
      markerWidth: 8,
      markerHeight: 8,
      markerUnits: 'userSpaceOnUse',
      orient: 'auto',
    },
    h('path', {d: 'M0 0L8 4L0 8z'}),
  );

const edge = (kind, d, aside) =>
  h('path.edge', {d, 'marker-end': `url(#to-${kind})`, class: aside ? `${kind} aside` : kind});

const legend = () =>
  h(
    'div.legend',
    Object.keys(verbs).map((kind) =>
      h('span', h('svg', {width: 34, height: 10, 'aria-hidden': 'true'}, edge(kind, 'M1 5H32')), kind),
    ),
  );

// These follow the style of a node. A name that is wider than widest is wrapped, which may waste a letter of each line.
const narrowest = 190,
  widest = 300,
  padding = 26,
  letter = 16,
  lineHeight = 20,
  otherLines = 54;
const ruler = document.createElement('canvas').getContext('2d');

// boxFor returns the size that shows every name whole.
function boxFor(nodes) {
  ruler.font = `600 14px ${getComputedStyle(document.body).fontFamily}`;
  const longest = Math.ceil(Math.max(...nodes.map((s) => ruler.measureText(s.agent).width)));
  const lines = longest <= widest ? 1 : Math.ceil(longest / (widest - letter));
  return {width: Math.min(Math.max(longest, narrowest), widest) + padding, height: otherLines + lines * lineHeight};
}

const node = (s) =>
  h(
    'div.node',
    {onmouseenter: single(s.id), onmouseleave: single(null)},
    h('a.name', {href: address('agent', s.agent), onfocus: single(s.id), onblur: single(null)}, s.agent),
    line(s.note ?? s.title ?? s.id.slice(-8), 'quiet'),
    h('div.pair', badge(s.stalled ? 'stalled' : s.status), whyAgent(s)),
  );

function picture(sessions, links) {
  const nodes = [...sessions.values()],
    box = boxFor(nodes);
  const {places, path, width, height} = layout(nodes, links, box);
  const aside = (link) => places.has(singled) && link.from !== singled && link.to !== singled;
  const label = 'Sessions and their edges, which the table below also lists';
  const inReadingOrder = [...places].sort(([, a], [, b]) => a.x - b.x || a.y - b.y);
  return h(
    'div.scroll.picture',
    h(
      'svg',
      {width, height, role: 'group', 'aria-label': label},
      h('defs', Object.keys(verbs).map(arrowhead)),
      h(
        'g',
        links.map((link) => edge(link.kind, path(link), aside(link))),
      ),
      inReadingOrder.map(([id, {x, y}]) => h('foreignObject.row', {key: id, x, y, ...box}, node(sessions.get(id)))),
    ),
  );
}

function list(sessions, links) {
  const session = (id) => h('span.pair', h('span.line', agentLink(sessions.get(id).agent)), short(id));
  const told = (link) =>
    h('div.told', session(link.from), h('span.quiet', verbs[link.kind] ?? link.kind), session(link.to));
  return card(
    'Edges, latest first',
    {},
    table(links, (link) => `${link.kind} ${link.from} ${link.to}`, {
      'Edge.wide': told,
      'Times.fit': (link) => number(link.count),
    }),
  );
}

const kindTabs = (chosen) =>
  h(
    'nav.tabs',
    {'aria-label': 'Kind of edge'},
    tab('all', undefined, !chosen, {kind: '', from: ''}),
    Object.keys(verbs).map((kind) => tab(kind, undefined, kind === chosen, {kind, from: ''})),
  );

const noEdges =
  'No edges yet. One appears when a live session spawns another, or has lately sent it a message or ' + 'a reply.';

export const graph = {
  title: () => 'Graph',
  ask: ({values}) => ['graph', values],
  draw(page, {values: {q, agent, kind}}) {
    const {nodes, links, joined} = page,
      narrowed = q || agent || kind;
    const sessions = new Map(nodes.map((s) => [s.id, s]));
    return [
      heading(
        'Graph',
        agent && h('span.quiet.line', 'of ', agentLink(agent)),
        agent && h('a.button', {href: here({agent: '', from: ''})}, 'Show all agents'),
        searchBox('Search by name, note, label or resource'),
      ),
      card(
        'Who spawned and prompted whom',
        {tools: nodes.length > 0 && legend()},
        (nodes.length > 0 || narrowed) && kindTabs(kind),
        joined > nodes.length &&
          h('p.cut', `This page's edges are among ${number(nodes.length)} of ${number(joined)} sessions.`),
        nodes.length > 0 ? picture(sessions, links) : nothing(narrowed ? 'No edge matches.' : noEdges),
        pager({...page, rows: links}, 'from'),
      ),
      links.length > 0 && list(sessions, links),
    ];
  },
};
