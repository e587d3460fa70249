// A channel's posts, newest first, and the form that adds one.
import {post} from './api.js';
import {h} from './dom.js';
import {live} from './live.js';
import {explain, say} from './orders.js';
import {agentLink, ago, card, command, heading, nothing, number, pageLink, plural, prose, searchBox} from './parts.js';
import {here, narrow} from './route.js';

// Drafts outlive a visit to another page.
const drafts = new Map();

async function send(name, draft, box) {
  const {text} = draft;
  Object.assign(draft, {sending: true, problem: ''});
  live.draw();
  try {
    const {warning} = await post('post', {channel: name, text});
    if (draft.text === text) {
      draft.text = '';
      box.value = '';
    }
    say(warning ? `Posted, but ${warning}` : `Posted to #${name}.`);
    if (box.isConnected) narrow({from: '', q: ''});
  } catch (error) {
    draft.problem = explain(error);
  }
  draft.sending = false;
  live.draw();
}

function composer(name) {
  if (!drafts.has(name)) drafts.set(name, {text: ''});
  const draft = drafts.get(name);
  function onsubmit(event) {
    event.preventDefault();
    if (!draft.sending) send(name, draft, event.target.elements.text);
  }
  function onkeydown(event) {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
  }
  function oninput(event) {
    draft.text = event.target.value;
  }
  return h(
    'form.composer',
    {key: name, onsubmit},
    h('textarea', {
      name: 'text',
      rows: 2,
      required: true,
      dir: 'auto',
      placeholder: 'Write a post',
      'aria-label': `Post to ${name}`,
      value: draft.text,
      oninput,
      onkeydown,
    }),
    h('p.problem', {role: 'alert'}, draft.problem),
    h(
      'div.actions',
      h('span.quiet', '@name wakes a member, and @all every one.'),
      h('button.solid', {title: 'Ctrl+Enter', 'aria-disabled': draft.sending && 'true'}, 'Post'),
    ),
  );
}

const postRow = ({number: place, from, at, text, cut}) =>
  h(
    'li.row.letter',
    {key: place},
    h('div.pair', h('span.line', from ? agentLink(from) : h('b', 'An operator')), ago(at)),
    prose(text),
    cut && h('a', {href: here({whole: place})}, 'Read all'),
  );

// The value from names the post that a page comes before.
function postPager({rows, found, newer, newer_before}) {
  const older = newer + rows.length < found;
  return (
    found > rows.length &&
    h(
      'nav.pager',
      {'aria-label': 'Pages'},
      rows.length > 0 && h('span', `${number(newer + 1)}–${number(newer + rows.length)} of ${number(found)}`),
      pageLink('Newer', newer > 0 && {from: newer_before ?? ''}),
      pageLink('Older', older && {from: rows.at(-1).number}),
    )
  );
}

function noPosts({found}, q) {
  if (found > 0) return 'The channel keeps no older posts.';
  return q ? 'No post matches.' : 'Nobody has posted here, or the posts have aged out.';
}

function memberCard({name, members, member_count: count}) {
  const rest = count - members.length;
  const join = command(`muster channel join ${name} --agent NAME`);
  return card(
    'Members',
    {count: count > 0 && number(count)},
    count === 0 && nothing('Nobody reads it. Add a member with ', h('code', join)),
    count > 0 &&
      h(
        'ul.members',
        members.map((member) => h('li.line', {key: member}, agentLink(member))),
        rest > 0 && h('li.quiet', `and ${plural(rest, 'other')}`),
      ),
  );
}

export const channel = {
  title: ({id}) => `#${id}`,
  section: 'channels',
  ask: ({id, values: {q, from, whole}}) => ['channel', {name: id, q, before: from, whole}],
  draw: (found, {values}) => [
    heading(`#${found.name}`, searchBox('Search posts by text or author')),
    h(
      'div.columns',
      h(
        'div',
        h(
          'section.card',
          composer(found.name),
          found.rows.length > 0 ? h('ul', found.rows.map(postRow)) : nothing(noPosts(found, values.q)),
          postPager(found),
        ),
      ),
      h('div', memberCard(found)),
    ),
  ],
};
