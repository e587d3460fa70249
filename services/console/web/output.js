// What an attempt prints, as it comes. Output is no fact, so the pulse does not tell of it, and this follows it apart.
import {read} from './api.js';
import {h} from './dom.js';
import {live} from './live.js';
import {card, nothing, number, sentence, size} from './parts.js';

// kept is as much as the mesh keeps. A log that has not been drawn for forgotten is on no page that can be seen.
const kept = 256 << 10,
  pace = 100,
  retry = 1000,
  forgotten = 3000;

const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

// Colours, movements and titles are dropped. Any other control is left for h to spell out.
const sequences = /\x1b(\[[ -?]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-~])/g;
const plain = (text) => text.replace(sequences, '').replace(/\r+\n?/g, '\n');

// A Log is one attempt's output.
class Log {
  text = '';
  cut = false;
  ended = false;
  answered = false;
  error = null;
  #printed = '';
  #offset = 0;
  #decoder = new TextDecoder();
  #drawnAt = 0;
  #following = null;

  constructor(id, attempt) {
    Object.assign(this, {id, attempt});
  }

  // drawn keeps it following.
  drawn() {
    this.#drawnAt = performance.now();
    if (!this.#following) this.#follow();
  }

  stop() {
    this.#following?.abort();
  }

  async #follow() {
    const {signal} = (this.#following = new AbortController());
    while (!this.ended && !signal.aborted && performance.now() - this.#drawnAt < forgotten) {
      const question = {id: this.id, attempt: this.attempt, offset: this.#offset, wait: this.answered};
      const [part, error] = await read('output', question, signal).then(
        (part) => [part, null],
        (error) => [null, error],
      );
      if (signal.aborted) return;
      this.error = error;
      if (part) this.#add(part);
      else this.ended = error.status < 500 && error.status !== 401;
      live.draw();
      await sleep(error ? retry : pace);
    }
    this.#following = null;
  }

  #add({offset, data, ended}) {
    const bytes = Uint8Array.from(atob(data), (c) => c.charCodeAt(0));
    if (offset > this.#offset) [this.#printed, this.cut] = ['', true];
    this.#printed += this.#decoder.decode(bytes, {stream: !ended});
    if (this.#printed.length > kept) [this.#printed, this.cut] = [this.#printed.slice(-kept), true];
    this.#offset = offset + bytes.length;
    Object.assign(this, {text: plain(this.#printed), ended, answered: true});
  }
}

// chosen is an earlier attempt that the person has asked for.
let log = null,
  chosen = null;

function choose(id, attempt) {
  chosen = attempt && {id, attempt};
  live.draw();
}

function body({text, cut, ended, answered, error}) {
  const none = !answered ? 'Reading…' : ended ? 'It printed nothing that was kept.' : 'It has printed nothing yet.';
  return [
    error && nothing(sentence(error.message)),
    text
      ? h(
          'div.output',
          {key: 'output', tabindex: 0, role: 'group', 'aria-label': 'Output'},
          h('pre.mono', cut && h('span.quiet', `Only the last ${size(kept)} is kept.\n`), text),
        )
      : !error && nothing(none),
  ];
}

export function output({id, attempts}) {
  if (attempts.length === 0) return null;
  const first = attempts[0].number,
    latest = attempts.at(-1).number;
  const attempt = chosen?.id === id && chosen.attempt >= first ? chosen.attempt : latest;
  if (log?.id !== id || log.attempt !== attempt) {
    log?.stop();
    log = new Log(id, attempt);
  }
  log.drawn();
  const step = (label, to) =>
    first <= to && to <= latest && h('button', {key: label, onclick: () => choose(id, to < latest && to)}, label);
  const tools = first < latest && h('span.pair', step('Earlier', attempt - 1), step('Later', attempt + 1));
  return card('Output', {count: `attempt ${number(attempt)}`, tools}, body(log));
}
