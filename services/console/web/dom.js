// Every page is built with h and shown with patch. Nothing here parses markup, so text stays text.

const svgTags = new Set(['svg', 'g', 'path', 'rect', 'circle', 'line', 'defs', 'marker', 'foreignObject']);
const handlers = ['onclick', 'oninput', 'onsubmit', 'onkeydown', 'onfocus', 'onblur', 'onmouseenter', 'onmouseleave'];

// Characters that reorder or hide text. A person who approves something must see what is there.
const unseen = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060\u2066-\u2069\ufeff]/g;

const visible = (text) =>
  String(text)
    .replaceAll('\r\n', '\n')
    .replace(unseen, (c) => `‹U+${c.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}›`);

const shown = (child) => child || child === 0;
const nodes = (children) =>
  children
    .flat(Infinity)
    .filter(shown)
    .map((child) => (child instanceof Node ? child : new Text(visible(child))));

// h('a.quiet', {href}, 'text') returns an element. The attributes may be left out, as may any child that is falsy.
// A key among them says which element this one is from one patch to the next.
export function h(name, ...children) {
  const [tag, ...classes] = name.split('.');
  const element = svgTags.has(tag)
    ? document.createElementNS('http://www.w3.org/2000/svg', tag)
    : document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [attribute, value] of Object.entries(attributes)) {
    if (attribute === 'key' || attribute === 'value' || handlers.includes(attribute)) element[attribute] = value;
    else if (attribute === 'class') classes.push(value);
    else if (shown(value)) element.setAttribute(attribute, value === true ? '' : visible(value));
  }
  if (classes.some(Boolean)) element.setAttribute('class', classes.filter(Boolean).join(' '));
  element.append(...nodes(children));
  return element;
}

// patch gives parent these children. It keeps the elements that it can, and with
// them the focus, the scroll position, the selection and whatever is being typed.
export function patch(parent, ...children) {
  const focused = document.activeElement;
  patchChildren(parent, nodes(children));
  if (focused === document.activeElement) return;
  (focused.isConnected ? focused : document.querySelector('main')).focus({preventScroll: true});
}

function patchChildren(parent, wanted) {
  const identity = (node) => `${node.nodeName} ${node.key ?? ''}`;
  const spare = Map.groupBy(parent.childNodes, identity);
  const placed = wanted.map((node) => {
    const old = spare.get(identity(node))?.shift();
    return old ? update(old, node) : node;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of placed) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function update(old, node) {
  if (old instanceof Text) {
    if (old.data !== node.data) old.data = node.data;
    return old;
  }
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const {name, value} of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const handler of handlers) old[handler] = node[handler];
  if (old.matches('input, textarea') && old !== document.activeElement) old.value = node.value;
  patchChildren(old, [...node.childNodes]);
  return old;
}
