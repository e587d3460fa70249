import {h} from './dom.js';
import {firstSteps, listCard} from './lists.js';
import {ago, heading, line, number, searchBox} from './parts.js';
import {address} from './route.js';

const columns = {
  'Channel.wide': (channel) => [
    h('div.line', h('a.name', {href: address('channel', channel.name)}, `#${channel.name}`)),
    line(channel.members.join(', '), 'quiet'),
  ],
  'Members.fit': (channel) => number(channel.member_count),
  'Posts.fit': (channel) => number(channel.posts),
  'Last post.fit': (channel) => channel.last_post_at && ago(channel.last_post_at),
};

const filters = {posted: 'with posts', empty: 'with no members'};

const none = () =>
  firstSteps(
    'There is no channel yet',
    'A channel gives each post to all its members. It is made when the first agent joins:',
    'muster channel join team --agent alice',
  );

export const channels = {
  title: () => 'Channels',
  ask: ({values}) => ['channels', values],
  draw: (list) => [
    heading('Channels', list.listed > 0 && searchBox('Search by name or member')),
    list.listed > 0 ? listCard(list, {noun: 'channel', filters, key: (channel) => channel.name, columns}) : none(),
  ],
};
