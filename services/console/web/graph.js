import {h} from './dom.js';
import {box, curve, layout} from './layout.js';
import {live} from './live.js';
import {agentLink, badge, card, heading, line, nothing, number, searchBox, short, table} from './parts.js';
import {address} from './route.js';

const verbs = {spawn: 'spawned', prompt: 'prompted', reply: 'replied to'};

// singled is the session under the pointer or the focus, whose edges stand out.
let singled = null;
const single = id => () => {
  singled = id;
  queueMicrotask(live.draw); // A patch may be what moved the focus.
};

const arrowheads = () => h('defs', Object.keys(verbs).map(kind =>
  h('marker', {id: `to-${kind}`, class: kind, viewBox: '0 0 8 8', refX: 7, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: 'userSpaceOnUse', orient: 'auto'}, h('path', {d: 'M0 0L8 4L0 8z'}))));

const edge = (kind, d, more) => h('path.edge', {d, 'marker-end': `url(#to-${kind})`, ...more, class: `${kind} ${more?.class ?? ''}`});

const legend = () => h('div.legend', Object.keys(verbs).map(kind => h('span', h('svg', {width: 34, height: 10, 'aria-hidden': 'true'}, edge(kind, 'M1 5H32')), kind)));

function picture(nodes, links) {
  const {places, width, height} = layout(nodes, links);
  const aside = link => places.has(singled) && link.from !== singled && link.to !== singled;
  return h('div.scroll.picture', h('svg', {width, height, role: 'group', 'aria-label': 'Sessions and their edges, which the table below also lists'},
    arrowheads(),
    h('g', links.map(link => edge(link.kind, curve(places.get(link.from), places.get(link.to), link.kind), {class: aside(link) ? 'aside' : ''}))),
    [...places].sort(([, a], [, b]) => a.x - b.x || a.y - b.y).map(([id, place]) => {
      const s = nodes.find(node => node.id === id);
      return h('foreignObject.row', {key: id, ...place, ...box},
        h('a.node', {href: address('agent', s.agent), onmouseenter: single(id), onfocus: single(id), onmouseleave: single(null), onblur: single(null)},
          h('div.pair', line(s.agent, 'strong'), badge(s.status)), line(s.note ?? s.title ?? s.id.slice(-8), 'quiet')));
    })));
}

function list(nodes, links) {
  const session = id => [agentLink(nodes.find(node => node.id === id).agent), ' ', short(id)];
  return card('Edges, latest first', {}, table(links, link => `${link.kind} ${link.from} ${link.to}`, {
    'From.fit': link => session(link.from), 'Edge.fit': link => verbs[link.kind] ?? link.kind, 'To.wide': link => session(link.to), 'Times.fit': link => number(link.count),
  }));
}

export const graph = {
  title: () => 'Graph',
  ask: ({values}) => ['graph', values],
  draw: ({nodes, links, joined, cut}, {values: {q}}) => [
    heading('Graph', searchBox('Show the edges of an agent')),
    card('Who spawned and prompted whom', {tools: nodes.length > 0 && legend()},
      cut && h('p.cut', `These are the latest edges, among ${number(nodes.length)} of ${number(joined)} sessions. Search to see others.`),
      nodes.length > 0 ? picture(nodes, links) :
        nothing(q ? 'No session that matches has an edge.' : 'No edges yet. One appears when a live session spawns another, or has lately sent it a message or a reply.')),
    links.length > 0 && list(nodes, links),
  ],
};
