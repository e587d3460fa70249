import {h} from './dom.js';
import {due, firstSteps, gauge, listCard, spendTone} from './lists.js';
import {field, offer} from './orders.js';
import {actions, agentLink, badge, exactDuration, number, searchBox} from './parts.js';
import {queueHeading} from './queues.js';
import {whyLink} from './why.js';

export const setBudget = ({agent, units, spent, window_ms, etag}) =>
  offer('Set budget', `of ${agent}`, '', {
    title: `Set the budget of ${agent}`,
    about: h('p', `It has spent ${number(spent)} of ${number(units)} in this window, and that stays spent.`),
    fields: field('units', `Units for every ${exactDuration(window_ms)}`, {type: 'number', min: 0, required: true}),
    verb: 'Set the budget',
    order: 'set-budget',
    body: (form) => ({agent, units: Number(form.units), if_match: etag}),
    done: ({budget}) => `${agent} has spent ${number(budget.spent)} of ${number(budget.units)}.`,
  });

const levels = {ok: 'running', low: 'waiting', exhausted: 'failed'};

const columns = {
  'Agent.wide': (budget) => h('div.line', agentLink(budget.agent)),
  'State.fit': (budget) => badge(levels[budget.level], budget.level),
  'Spent.fit': (budget) => gauge(budget.spent, budget.units, spendTone(budget.spent, budget.units)),
  'Window.fit': (budget) => exactDuration(budget.window_ms),
  'Resets.fit': (budget) => budget.spent > 0 && due(budget.resets_at),
  'When spent.fit': (budget) => (budget.hard ? 'stops its work' : 'gets no new work'),
  'Actions.end': (budget) =>
    actions(setBudget(budget), budget.level === 'exhausted' && whyLink({agent: budget.agent}, budget.agent)),
};

const filters = {low: 'low', exhausted: 'exhausted'};

const none = () =>
  firstSteps(
    'No agent has a budget',
    'An agent that has spent its budget gets no new work until the next window. Give one 1,000 units a day:',
    'muster budget set builder 1000',
  );

export const budgets = {
  title: () => 'Budgets',
  section: 'queues',
  ask: ({values}) => ['budgets', values],
  draw: (list) => [
    queueHeading(list.listed > 0 && searchBox('Search by agent')),
    list.listed > 0 ? listCard(list, {noun: 'budget', filters, key: (budget) => budget.agent, columns}) : none(),
  ],
};
