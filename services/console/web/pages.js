// Every page, by the first part of its address. A page has a title, asks one question, and draws the answer.
import {agent} from './agent.js';
import {graph} from './graph.js';
import {holdings} from './holdings.js';
import {item} from './item.js';
import {overview} from './overview.js';
import {roster} from './roster.js';
import {work} from './work.js';

const pages = new Map(Object.entries({agents: roster, agent, graph, holdings, work, item}));

export const pageAt = name => pages.get(name) ?? overview;

// sections are the pages that the header leads to.
export const sections = {'': 'Overview', agents: 'Agents', graph: 'Graph', holdings: 'Holdings', work: 'Work'};
