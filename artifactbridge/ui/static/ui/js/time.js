// Shows each <time data-format> in the reader's zone, and keeps the relative ones current.
import { all, whenAdded } from "./dom.js";

const formatter = (options) => new Intl.DateTimeFormat(undefined, options);
const clock = formatter({ hour: "numeric", minute: "2-digit" });
const seconds = formatter({ timeStyle: "medium" });
const date = formatter({ dateStyle: "medium" });
const full = formatter({ dateStyle: "medium", timeStyle: "short" });
const exact = formatter({ dateStyle: "full", timeStyle: "long" });
const weekday = formatter({ dateStyle: "full" });

export function formatDuration(span) {
  const s = Math.max(0, Math.floor(span));
  if (s < 60) return `${s} s`;
  if (s < 3600) return `${Math.floor(s / 60)} min ${s % 60} s`;
  if (s < 86400) return `${Math.floor(s / 3600)} h ${Math.floor((s % 3600) / 60)} min`;
  return `${Math.floor(s / 86400)} d ${Math.floor((s % 86400) / 3600)} h`;
}

export function formatDay(at) {
  const today = new Date();
  const yesterday = new Date(today.getFullYear(), today.getMonth(), today.getDate() - 1);
  const names = { [today.toDateString()]: "Today", [yesterday.toDateString()]: "Yesterday" };
  return names[at.toDateString()] ?? weekday.format(at);
}

function relative(at, finest) {
  const past = (Date.now() - at) / 1000;
  if (Math.abs(past) > 7 * 86400) return date.format(at);
  if (past > -5 && past < finest) return "just now";
  const rounded = formatDuration(Math.abs(past)).split(" ", 2).join(" ");
  return past < 0 ? `in ${rounded}` : `${rounded} ago`;
}

const FORMATS = {
  clock: clock.format,
  seconds: seconds.format,
  date: date.format,
  full: full.format,
  relative: (at) => relative(at, 60),
  recent: (at) => relative(at, 1),
  elapsed: (at) => formatDuration((Date.now() - at) / 1000),
};

function show(time) {
  const text = FORMATS[time.dataset.format](new Date(time.dateTime));
  if (time.textContent !== text) time.textContent = text;
}

whenAdded("time[data-format]", (time) => {
  time.title = exact.format(new Date(time.dateTime));
  show(time);
});

setInterval(() => {
  if (document.hidden) return;
  all("time:is([data-format=relative], [data-format=recent], [data-format=elapsed])").forEach(show);
}, 1000);
