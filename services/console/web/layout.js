// Places a graph's sessions in columns, each to the right of the one that spawned it or, failing that, first prompted it.

export const box = {width: 210, height: 54};
const column = box.width + 130, row = box.height + 18, margin = 8, bulge = 90;

// layout returns each session's corner, and the size of the whole. Nodes come
// oldest first, and a session follows only an older one, so that there is no ring.
export function layout(nodes, links) {
  const rank = new Map(nodes.map((node, i) => [node.id, i]));
  const leader = ({id}) => ['spawn', 'prompt'].flatMap(kind =>
    links.filter(link => link.kind === kind && link.to === id && rank.get(link.from) < rank.get(id)).map(link => link.from).sort((a, b) => rank.get(a) - rank.get(b)))[0];
  const followers = Map.groupBy(nodes, leader), places = new Map();
  let rows = 0, columns = 0;
  function place(node, depth) {
    const below = (followers.get(node.id) ?? []).map(follower => place(follower, depth + 1));
    // A leader of many stays near the first of them, where it can be seen without scrolling.
    const y = below.length ? Math.min((below[0] + below.at(-1)) / 2, below[0] + 3 * row) : margin + row * rows++;
    places.set(node.id, {x: margin + depth * column, y});
    columns = Math.max(columns, depth);
    return y;
  }
  for (const root of followers.get(undefined) ?? []) place(root, 0);
  return {places, width: 2 * margin + columns * column + box.width + bulge, height: 2 * margin + rows * row - (row - box.height)};
}

// Each kind has its own height on a box's side, so that a prompt and its reply do not cover each other.
const ports = {prompt: -14, spawn: 0, reply: 14};

// curve returns an edge's path between two corners.
export function curve(from, to, kind) {
  const offset = box.height / 2 + (ports[kind] ?? 0), y1 = from.y + offset, y2 = to.y + offset;
  if (from.x === to.x) {
    const x = from.x + box.width, out = x + Math.min(bulge, 36 + Math.abs(y2 - y1) / 6);
    return `M${x} ${y1}C${out} ${y1} ${out} ${y2} ${x + 2} ${y2}`;
  }
  const [x1, x2] = from.x < to.x ? [from.x + box.width, to.x - 2] : [from.x, to.x + box.width + 2], middle = (x1 + x2) / 2;
  return `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}`;
}
