// Requests to the console, and the token that they carry.

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const setToken = token => sessionStorage.setItem('token', token);
export const hasToken = () => sessionStorage.getItem('token') !== null;

// takeToken moves a token out of the address, so that it is not shown, bookmarked or passed on.
export function takeToken() {
  const [, token] = location.hash.match(/^#token=(.*)/) ?? [];
  if (token === undefined) return false;
  setToken(token);
  history.replaceState(null, '', '#/');
  return true;
}

async function request(path, {headers = {}, patience, signal, ...options}) {
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem('token').replace(/[^!-~]/g, '?')}`;
  signal = AbortSignal.any([AbortSignal.timeout(patience), signal].filter(Boolean));
  const response = await fetch(`api/${path}`, {...options, headers, signal});
  if (!response.ok) throw new Refusal(response.status, (await response.text()).trim());
  return response.json();
}

export const query = values => String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));

export const read = (what, values, signal) => request(`${what}?${query(values)}`, {patience: 8000, signal});

export const post = (what, body) => request(what, {
  method: 'POST', headers: {'Content-Type': 'application/json'}, patience: 15000,
  body: JSON.stringify(body, (_, value) => typeof value === 'string' ? value.toWellFormed() : value),
});
