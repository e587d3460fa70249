// An agent's messages, and the form that sends it one.
import {post, read} from './api.js';
import {h} from './dom.js';
import {live} from './live.js';
import {explain, say} from './orders.js';
import {agentLink, ago, badge, button, card, prose} from './parts.js';

// Drafts outlive a visit to another page. Texts are the whole ones that were asked for.
const drafts = new Map(), texts = new Map();

function composer(to) {
  if (!drafts.has(to)) drafts.set(to, {text: ''});
  const draft = drafts.get(to);
  async function onsubmit(event) {
    event.preventDefault();
    if (draft.sending) return;
    const box = event.target.elements.text, {text} = draft;
    Object.assign(draft, {sending: true, problem: ''});
    live.draw();
    try {
      const {warning} = await post('send', {to, text, fyi: event.target.elements.fyi.checked});
      if (draft.text === text) box.value = draft.text = '';
      say(warning ? `Sent, but ${warning}` : `Sent to ${to}.`);
    } catch (error) {
      draft.problem = explain(error);
    }
    draft.sending = false;
    live.draw();
  }
  return h('form.composer', {key: to, onsubmit},
    h('textarea', {
      name: 'text', rows: 3, required: true, dir: 'auto', placeholder: `Write to ${to}`, 'aria-label': `Message to ${to}`, value: draft.text,
      oninput: event => draft.text = event.target.value,
      onkeydown: event => event.key === 'Enter' && (event.ctrlKey || event.metaKey) ? event.target.form.requestSubmit() : undefined,
    }),
    h('p.problem', {role: 'alert'}, draft.problem),
    h('div.actions', h('label.choice', h('input', {type: 'checkbox', name: 'fyi'}), 'Needs no answer'), h('button.solid', {title: 'Ctrl+Enter', 'aria-disabled': draft.sending && 'true'}, 'Send')));
}

async function unfold(id) {
  await read('message', {id}).then(({message}) => texts.set(id, message.text), error => say(`The message could not be read: ${error.message}`));
  live.draw();
}

function state(letter) {
  if (letter.failed) return badge('failed');
  if (letter.state === 'closed') return badge('closed', letter.reply ? 'answered' : letter.reply_to ? 'reply' : 'closed');
  return badge(letter.overdue ? 'overdue' : letter.state);
}

export function messages(name, letters, none) {
  const party = agent => !agent ? '(operator)' : agent === name ? agent : agentLink(agent);
  return card('Messages', {}, composer(name), letters.length === 0 ? none : h('ul', letters.map(letter =>
    h('li.row.letter', {key: letter.id},
      h('div.pair', h('span.line', party(letter.from), ' → ', party(letter.to)), state(letter), ago(letter.sent_at)),
      prose(texts.get(letter.id) ?? letter.text),
      letter.text.endsWith('…') && !texts.has(letter.id) && button('Read all', () => unfold(letter.id), {kind: 'bare'})))));
}
