// The link from a thing that waits to why_page.js.
import {h} from './dom.js';
import {address} from './route.js';

// whyLink takes one of {item}, {agent} and {resource}. Its label names that, for those who cannot see its row.
export const whyLink = (subject, of) =>
  h('a.button', {key: 'why', href: address('why', '', subject), 'aria-label': of && `Why is ${of} waiting?`}, 'Why?');
