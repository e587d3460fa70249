// Requests to the console, and the token that they carry.

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

// A token is this tab's until the console has taken it, so that a link with a wrong one locks no other tab.
// From then on it is the browser's.
const token = () => sessionStorage.getItem('token') ?? localStorage.getItem('token');

export const setToken = (given) => sessionStorage.setItem('token', given);
export const hasToken = () => token() !== null;

export function keepToken() {
  if (sessionStorage.getItem('token') === null) return;
  localStorage.setItem('token', token());
  sessionStorage.removeItem('token');
}

export function forgetToken() {
  sessionStorage.removeItem('token');
  localStorage.removeItem('token');
}

// tokenIn returns the token of an address that muster printed, or of the line that has it.
export const tokenIn = (text) => text.match(/#token=(\S*)/)?.[1];

// takeToken moves a token out of the address, so that it is not shown, bookmarked or passed on.
export function takeToken() {
  if (!location.hash.startsWith('#token=')) return false;
  setToken(tokenIn(location.hash));
  history.replaceState(null, '', '#/');
  return true;
}

async function request(path, {headers = {}, patience, signal, ...options}) {
  if (hasToken()) headers.Authorization = `Bearer ${token().replace(/[^!-~]/g, '?')}`;
  signal = AbortSignal.any([AbortSignal.timeout(patience), signal].filter(Boolean));
  const response = await fetch(`api/${path}`, {...options, headers, signal});
  if (!response.ok) throw new Refusal(response.status, (await response.text()).trim());
  return response.json();
}

export const query = (values) => String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));

export const read = (what, values, signal) => request(`${what}?${query(values)}`, {patience: 8000, signal});

const toJSON = (body) => JSON.stringify(body, (_, value) => (typeof value === 'string' ? value.toWellFormed() : value));

// A page that is served over plain HTTP has no crypto.randomUUID.
const newID = () => [...crypto.getRandomValues(new BigUint64Array(2))].map((n) => n.toString(36)).join('-');

// unanswered is the last order, until it is known what came of it.
let unanswered = null;

// post gives an order an id, by which the mesh knows a repeat. A browser sends a request again by itself when its
// connection is cut, and a person does when no answer came.
export async function post(what, body) {
  const text = what + toJSON(body);
  if (unanswered?.text !== text) unanswered = {text, id: newID()};
  const order = unanswered;
  const reply = await request(what, {
    method: 'POST',
    headers: {'Content-Type': 'application/json'},
    patience: 15000,
    body: toJSON({...body, request_id: order.id}),
  }).catch((error) => {
    if (error.status < 500 && unanswered === order) unanswered = null;
    throw error;
  });
  if (unanswered === order) unanswered = null;
  return reply;
}
