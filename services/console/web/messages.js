// An agent's messages, and the form that sends it one.
import {post, read} from './api.js';
import {h} from './dom.js';
import {live} from './live.js';
import {explain, say} from './orders.js';
import {isNarrowed, listControls} from './paging.js';
import {agentLink, ago, badge, button, card, nothing, pager, prose} from './parts.js';

// Drafts outlive a visit to another page. Texts are the whole ones that were asked for.
const drafts = new Map(),
  texts = new Map();

function composer(to) {
  if (!drafts.has(to)) drafts.set(to, {text: ''});
  const draft = drafts.get(to);
  async function onsubmit(event) {
    event.preventDefault();
    if (draft.sending) return;
    const {text: box, fyi} = event.target.elements,
      {text} = draft;
    Object.assign(draft, {sending: true, problem: ''});
    live.draw();
    try {
      const {warning} = await post('send', {to, text, fyi: fyi.checked});
      fyi.checked = draft.fyi = false; // The next message may be a question.
      if (draft.text === text) box.value = draft.text = '';
      say(warning ? `Sent, but ${warning}` : `Sent to ${to}.`);
    } catch (error) {
      draft.problem = explain(error);
    }
    draft.sending = false;
    live.draw();
  }
  function onkeydown(event) {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
  }
  return h(
    'form.composer',
    {key: to, onsubmit},
    h('textarea', {
      name: 'text',
      rows: 3,
      required: true,
      dir: 'auto',
      placeholder: `Write to ${to}`,
      'aria-label': `Message to ${to}`,
      value: draft.text,
      oninput: (event) => (draft.text = event.target.value),
      onkeydown,
    }),
    h('p.problem', {role: 'alert'}, draft.problem),
    h(
      'div.actions',
      h(
        'label.choice',
        h('input', {type: 'checkbox', name: 'fyi', checked: draft.fyi, oninput: (e) => (draft.fyi = e.target.checked)}),
        'Needs no answer',
      ),
      h('button.solid', {title: 'Ctrl+Enter', 'aria-disabled': draft.sending && 'true'}, 'Send'),
    ),
  );
}

async function unfold(id) {
  try {
    const {message} = await read('message', {id});
    texts.set(id, message.text);
  } catch (error) {
    say(`The message could not be read: ${error.message}`);
  }
  live.draw();
}

function state(letter) {
  if (letter.failed) return badge('failed');
  if (letter.state !== 'closed') return badge(letter.overdue ? 'overdue' : letter.state);
  return badge('closed', letter.reply ? 'answered' : letter.reply_to ? 'reply' : 'closed');
}

// messages shows unread in place of an empty list, if it is given.
export function messages(name, page, unread) {
  const party = (agent) => (agent ? agentLink(agent) : 'an operator');
  const other = ({from, to}) => (from === name ? ['To ', party(to)] : ['From ', party(from)]);
  const row = (letter) =>
    h(
      'li.row.letter',
      {key: letter.id},
      h('div.pair', h('span.line', other(letter)), state(letter), ago(letter.sent_at)),
      prose(texts.get(letter.id) ?? letter.text),
      letter.text.endsWith('…') && !texts.has(letter.id) && button('Read all', () => unfold(letter.id), {kind: 'bare'}),
    );
  const narrowed = isNarrowed('messages');
  const none = unread || (narrowed ? 'No message matches. Only the start of each text is searched.' : 'No messages.');
  return card(
    'Messages',
    {},
    composer(name),
    (page.total > 0 || narrowed) && listControls('messages', ['received', 'sent', 'open']),
    page.total > 0 ? h('ul', page.rows.map(row)) : nothing(none),
    pager(page, 'messages'),
  );
}
