// Keeps what a page shows up to date. The pulse says when the fleet has changed, and each feed then reads again.
import {keepToken, read} from './api.js';

// pace is the least time between two reads, however busy the fleet, and retry that after a failure.
const pace = 300,
  retry = 1000;

const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

// live.state is connecting, current, stale (the mesh is in doubt), lost (there is no pulse, for live.error) or locked.
export const live = {state: 'connecting', pulse: null, error: null, currentAt: null, skew: 0, draw() {}};

// now is the time on the console's clock, which a browser's may be far from.
export const now = () => Date.now() + live.skew;

// A Feed is the latest answer to one question.
class Feed {
  data = null;
  error = null;
  // outdated is set while data answers an earlier question.
  outdated = false;
  #question = null;
  #reading = null;
  #due = false;

  // ask changes the question. With keep, the last answer is shown until the next one comes.
  ask(what, values, keep) {
    if (JSON.stringify(this.#question) !== JSON.stringify([what, values])) [this.outdated, this.error] = [true, null];
    this.#question = [what, values];
    if (!keep) this.data = this.error = null;
    this.#reading?.abort();
    this.#reading = null;
    this.refresh();
  }

  async refresh() {
    this.#due = true;
    if (this.#reading) return;
    const {signal} = (this.#reading = new AbortController());
    while (this.#due && !signal.aborted && !document.hidden && live.state !== 'locked') {
      this.#due = false;
      const [data, error] = await read(...this.#question, signal).then(
        (data) => [data, null],
        (error) => [this.data, error],
      );
      if (signal.aborted) return;
      const failed = error ? !(error.status < 500) : data.missing?.length > 0;
      [this.data, this.error] = [data, error];
      if (!error) this.outdated = false;
      this.#due ||= failed;
      live.draw();
      await sleep(failed ? retry : pace);
    }
    if (!signal.aborted) this.#reading = null;
  }
}

export const attention = new Feed(),
  content = new Feed();

let following = null;

// follow starts afresh. A hidden page asks for nothing, so that it costs the fleet nothing.
export async function follow() {
  following?.abort();
  const {signal} = (following = new AbortController());
  live.state = 'connecting';
  live.draw();
  for (let seen = ''; !signal.aborted && !document.hidden;) {
    const [pulse, error] = await read('pulse', {seen}, signal).then(
      (pulse) => [pulse],
      (error) => [null, error],
    );
    if (signal.aborted) return;
    live.error = error;
    if (error) {
      live.state = error.status === 401 ? 'locked' : 'lost';
    } else {
      keepToken();
      Object.assign(live, {pulse, state: pulse.stale ? 'stale' : 'current', skew: Date.parse(pulse.now) - Date.now()});
      if (!pulse.stale) live.currentAt = now();
      if (pulse.version !== seen) [attention, content].forEach((feed) => feed.refresh());
    }
    seen = pulse?.version ?? '';
    live.draw();
    await sleep(error ? retry : pace / 3);
  }
}
