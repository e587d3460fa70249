// Every page, by the first part of its address. A page has a title, asks one question, and draws the answer.
import {agent} from './agent.js';
import {budgets} from './budgets.js';
import {channel} from './channel.js';
import {channels} from './channels.js';
import {expected} from './expected.js';
import {goal} from './goal.js';
import {goals} from './goals.js';
import {graph} from './graph.js';
import {holdings} from './holdings.js';
import {item} from './item.js';
import {overview} from './overview.js';
import {queues} from './queues.js';
import {roster} from './roster.js';
import {schedule} from './schedule.js';
import {schedules} from './schedules.js';
import {why} from './why_page.js';
import {work} from './work.js';

const pages = new Map(
  Object.entries({
    agents: roster,
    agent,
    graph,
    holdings,
    work,
    item,
    why,
    goals,
    goal,
    queues,
    budgets,
    schedules,
    schedule,
    expected,
    channels,
    channel,
  }),
);

export const pageAt = (name) => pages.get(name) ?? overview;

// pageNames lets the tests of layout and speed miss no page. The overview's is empty.
export const pageNames = ['', ...pages.keys()];

// sections are the pages that the header leads to. Each has a digit for its key, so there is room for nine.
export const sections = {
  '': 'Overview',
  agents: 'Agents',
  graph: 'Graph',
  holdings: 'Holdings',
  work: 'Work',
  goals: 'Goals',
  queues: 'Queues',
  schedules: 'Schedules',
  channels: 'Channels',
};
