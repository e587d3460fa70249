// Numbers, durations, sizes and times as text. Durations and sizes are written as the command line writes them.
import {now} from './live.js';

export const number = (n) => n.toLocaleString('en');
export const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

const second = 1000,
  minute = 60 * second,
  hour = 60 * minute,
  day = 24 * hour;

// exactDuration is for a length of time that somebody set. It leaves out the units that are zero.
export function exactDuration(ms) {
  if (ms < second) return ms > 0 ? `${ms}ms` : '0s';
  const counts = {
    d: Math.floor(ms / day),
    h: Math.floor((ms % day) / hour),
    m: Math.floor((ms % hour) / minute),
    s: (ms % minute) / second,
  };
  return Object.entries(counts)
    .map(([unit, count]) => (count > 0 ? `${count}${unit}` : ''))
    .join('');
}

// duration is for one that was measured, and keeps its two largest units. Clocks differ, so it may be negative.
export function duration(ms) {
  const least = ms >= day ? hour : ms >= hour ? minute : second;
  return exactDuration(ms - (ms % least));
}

const sizeUnits = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];

// size writes bytes in the largest unit that divides it.
export function size(bytes) {
  const power = bytes && sizeUnits.findLastIndex((_, i) => bytes % 1024 ** i === 0);
  return `${bytes / 1024 ** power}${sizeUnits[power]}`;
}

const timeOfDay = new Intl.DateTimeFormat(undefined, {timeStyle: 'medium'});
const dateAndTime = new Intl.DateTimeFormat(undefined, {dateStyle: 'medium', timeStyle: 'medium'});

export const stamp = (ms) => dateAndTime.format(ms);
export const clock = (ms) => (Math.abs(now() - ms) < 12 * hour ? timeOfDay : dateAndTime).format(ms);

// What the mesh quotes is a user's text, and a time within a key is part of its name. Both are left as they are.
const quoteOrTime = /"(?:[^"\\]|\\.)*"|\b((?:at|since|until) )(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:Z|[+-]\d\d:\d\d))/g;

// localTimes puts the times in a text from the mesh into the browser's zone.
export const localTimes = (text) =>
  text?.replace(quoteOrTime, (found, before, time) => {
    const ms = Date.parse(time);
    return Number.isNaN(ms) ? found : before + stamp(ms);
  });

// sentence shows a text from the mesh.
export const sentence = (text) => localTimes(text)?.replace(/^./, (letter) => letter.toUpperCase());
