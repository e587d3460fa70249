// A page's address is #/page/id?values, so every view of the fleet can be linked to.
import {query} from './api.js';

// An address that was typed may have a percent sign that escapes nothing.
function decode(id) {
  try {
    return decodeURIComponent(id);
  } catch {
    return id;
  }
}

export function route() {
  const [, page = '', id = '', values = ''] = location.hash.match(/^#\/([^/?]*)\/?([^?]*)\??(.*)/) ?? [];
  return {page, id: decode(id), values: Object.fromEntries(new URLSearchParams(values))};
}

export function address(page, id = '', values = {}) {
  const search = query(values);
  return `#/${page}${id && '/' + encodeURIComponent(id)}${search && '?' + search}`;
}

// here returns this page's address with some of its values changed.
export function here(changes) {
  const {page, id, values} = route();
  return address(page, id, {...values, ...changes});
}

// narrow goes there without a step in the browser's history.
export function narrow(changes) {
  history.replaceState(null, '', here(changes));
  dispatchEvent(new Event('hashchange'));
}
