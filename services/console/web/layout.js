// Places a graph's sessions in columns, each to the right of the one that spawned it or, failing that, first prompted
// it. An edge bends only between columns, and crosses a column where that has no box.

const gutter = 110,
  gap = 26,
  margin = 8,
  bulge = 80;

// Each kind has its own height, on a box's side and between two boxes, so that a prompt and its reply do not cover
// each other.
const levels = {prompt: -1, spawn: 0, reply: 1};
const portStep = 14,
  laneStep = 5;

// layout returns each session's corner, the path of an edge, and the size of the whole. Every box has the size that
// is given. Nodes come oldest first, and a session follows only an older one, so that there is no ring.
export function layout(nodes, links, box) {
  const rank = new Map(nodes.map((node, i) => [node.id, i]));
  const elders = (id, kind) =>
    links
      .filter((link) => link.kind === kind && link.to === id && rank.get(link.from) < rank.get(id))
      .map((link) => link.from)
      .sort((a, b) => rank.get(a) - rank.get(b));
  const followers = Map.groupBy(nodes, ({id}) => elders(id, 'spawn')[0] ?? elders(id, 'prompt')[0]);
  const places = new Map(),
    row = box.height + gap;
  let rows = 0;

  function place(node, column) {
    const below = (followers.get(node.id) ?? []).map((follower) => place(follower, column + 1));
    // A leader of many stays near the first of them, where it can be seen without scrolling.
    const y = below.length ? Math.min((below[0] + below.at(-1)) / 2, below[0] + 3 * row) : gap + row * rows++;
    places.set(node.id, {column, x: margin + column * (box.width + gutter), y});
    return y;
  }
  for (const root of followers.get(undefined) ?? []) place(root, 0);

  const columns = Map.groupBy(places.values(), ({column}) => column);
  return {
    places,
    path: (link) => path(places.get(link.from), places.get(link.to), levels[link.kind] ?? 0, columns, box),
    width: 2 * margin + columns.size * (box.width + gutter) - gutter + bulge,
    height: gap + rows * row,
  };
}

// lane returns the height nearest to the wanted one at which an edge can cross a column. One that runs to the right
// leans towards passing above a box, and one that runs back beneath it, so that the two do not merge.
function lane(column, wanted, step, box) {
  const clear = (y) => column.every((place) => y <= place.y - gap / 2 || y >= place.y + box.height + gap / 2);
  const beside = column.flatMap((place) => [place.y - gap / 2, place.y + box.height + gap / 2]);
  const distance = (y) => Math.abs(y - wanted + (step * box.height) / 2);
  return clear(wanted) ? wanted : beside.filter(clear).sort((a, b) => distance(a) - distance(b))[0];
}

function bend(from, to) {
  const middle = (from.x + to.x) / 2;
  return `C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}`;
}

function path(from, to, level, columns, box) {
  const port = box.height / 2 + level * portStep,
    y1 = from.y + port,
    y2 = to.y + port;
  if (from.column === to.column) {
    const x = from.x + box.width,
      out = x + Math.min(bulge, 36 + Math.abs(y2 - y1) / 6);
    return `M${x} ${y1}C${out} ${y1} ${out} ${y2} ${x + 2} ${y2}`;
  }
  const step = Math.sign(to.column - from.column);
  const [near, far] = step > 0 ? [0, box.width] : [box.width, 0];
  let at = {x: from.x + far, y: y1};
  let d = `M${at.x} ${at.y}`;
  for (let i = from.column + step; i !== to.column; i += step) {
    const column = columns.get(i),
      {x} = column[0];
    const straight = y1 + ((y2 - y1) * (i - from.column)) / (to.column - from.column);
    const y = lane(column, straight, step, box) + level * laneStep;
    d += `${bend(at, {x: x + near, y})}H${x + far}`;
    at = {x: x + far, y};
  }
  return d + bend(at, {x: to.x + near - 2 * step, y: y2});
}
