// The conversation: a window of events that grows at both ends and changes in place.
import { all, debounced, element, morph, on, parse } from "/static/ui/js/dom.js";
import { announce, toast } from "/static/ui/js/feedback.js";
import { request } from "/static/ui/js/requests.js";
import { formatDay } from "/static/ui/js/time.js";
import { me } from "./live.js";

const GROUP_WINDOW = 5 * 60 * 1000;
export const room = document.getElementById("room");
const scroller = document.getElementById("feed-scroll");
const feed = document.getElementById("feed");
const latest = document.getElementById("to-latest");
const edges = { before: document.getElementById("older"), after: document.getElementById("newer") };
// Changes to events outside the window. A page of history in flight may be older than they are.
const held = new Map();
let readSeq = Number(room.dataset.read);
let lastSeq = Number(room.dataset.last);
let pinned = false;

const events = () => all(":scope > .event", feed);
const seqOf = (event) => Number(event?.dataset.seq ?? 0);

/** Says which request an outcome belongs to, when another task's card lies between the two. */
function nameRequests() {
  const cards = new Map();
  let nearest;
  for (const part of all(".carded, .outcome", feed)) {
    if (part.matches(".carded")) cards.set(part.dataset.task, (nearest = part));
    const card = cards.get(part.dataset.of);
    if (!card || card === nearest || part.parentElement.querySelector(".in-reply")) continue;
    const asked = card.querySelector(".asked bdi").cloneNode(true);
    part.before(element("a", { className: "in-reply truncate", href: `#${card.id}` }, "Re: ", asked));
  }
}

function decorate() {
  nameRequests();
  let previous;
  for (const event of events()) {
    const at = new Date(event.dataset.at);
    const before = previous && new Date(previous.dataset.at);
    const newDay = at.toDateString() !== before?.toDateString();
    const hasDivider = event.previousElementSibling?.matches(".day");
    if (newDay && !hasDivider) event.before(element("p", { className: "divider day" }, formatDay(at)));
    if (!newDay && hasDivider) event.previousElementSibling.remove();
    const sameVoice = event.dataset.voice && event.dataset.voice === previous?.dataset.voice;
    const follows = event.previousElementSibling === previous && at - before < GROUP_WINDOW;
    event.classList.toggle("continued", Boolean(sameVoice && follows));
    previous = event;
  }
}

const toBottom = () => (scroller.scrollTop = scroller.scrollHeight);

/** Changes the feed while what the reader is looking at stays where it is. */
function steadily(change) {
  const top = scroller.getBoundingClientRect().top;
  const anchor = !pinned && events().find((event) => event.getBoundingClientRect().top > top);
  const offset = anchor && anchor.getBoundingClientRect().top;
  change();
  decorate();
  if (pinned) toBottom();
  else if (anchor) scroller.scrollTop += anchor.getBoundingClientRect().top - offset;
  track();
}

function place(event) {
  const shown = document.getElementById(event.id);
  if (shown) {
    // A queued card is drawn again without a new change number.
    const age = Number(shown.dataset.change) - Number(event.dataset.change);
    event.classList.toggle("linked", shown.matches(".linked"));
    if (age < 0 || (age === 0 && event.matches(".carded"))) morph(shown, event);
    return;
  }
  const loaded = events();
  const previous = loaded.findLast((other) => seqOf(other) < seqOf(event));
  const isOutside = previous ? previous === loaded.at(-1) && !edges.after.hidden : !edges.before.hidden;
  if (isOutside) held.set(event.id, event);
  else if (previous) previous.after(event);
  else feed.prepend(event);
}

export function showEvents(arrived) {
  steadily(() => {
    for (const event of arrived) {
      place(event);
      if (seqOf(event) <= lastSeq || event.dataset.author === me) continue;
      latest.classList.add("primary");
      if (document.hidden && event.isConnected && !feed.querySelector(".unread-line")) markUnreadFrom(event);
      if (event.dataset.say) announce(event.dataset.say);
    }
    lastSeq = Math.max(lastSeq, ...arrived.map(seqOf));
  });
}

async function loadMore(side) {
  const edge = edges[side];
  if (edge.hidden || edge.ariaBusy) return;
  edge.ariaBusy = "true";
  try {
    const from = seqOf(events().at(side === "before" ? 0 : -1));
    const { parts, more } = await (await request(`${room.dataset.url}/events?${side}=${from}`)).json();
    steadily(() => {
      feed[side === "before" ? "prepend" : "append"](...parts.flatMap(parse));
      edge.hidden = !more;
      const waiting = [...held.values()];
      held.clear();
      waiting.forEach(place);
    });
    // An edge that is still in view is reported again only when it is watched afresh.
    nearing.unobserve(edge);
    nearing.observe(edge);
  } catch (error) {
    toast(error.message, "error");
  }
  edge.ariaBusy = null;
}

const saveReadMark = debounced(() => {
  const seq = seqOf(events().at(-1));
  if (!pinned || document.hidden || seq <= readSeq) return;
  request(`${room.dataset.url}/read`, new URLSearchParams({ seq }), { keepalive: true }).then(
    () => (readSeq = seq),
    () => {},
  );
}, 300);

const isAtEnd = () => edges.after.hidden && scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;

function track() {
  pinned = isAtEnd();
  latest.hidden = pinned;
  if (pinned) latest.classList.remove("primary");
  const unseen = document.hidden && seqOf(events().at(-1)) > readSeq;
  document.title = (unseen ? "● " : "") + document.title.replace(/^● /, "");
  saveReadMark();
}

function markUnreadFrom(event) {
  const line = element("p", { className: "divider unread-line" }, "New");
  (event.previousElementSibling?.matches(".day") ? event.previousElementSibling : event).before(line);
  return line;
}

/** From far back in history this loads the page again, once `sending` is done. */
export async function goToLatest(sending) {
  toBottom();
  track();
  if (edges.after.hidden) return;
  await sending;
  location.assign(`${room.dataset.url}?at=end`);
}

function start() {
  decorate();
  const linked = document.getElementById(`event-${room.dataset.at}`) ?? feed.querySelector(":target");
  const unread = readSeq && events().find((event) => seqOf(event) > readSeq && event.dataset.author !== me);
  const line = unread && markUnreadFrom(unread);
  toBottom();
  if (linked) {
    linked.classList.add("linked");
    linked.scrollIntoView({ block: linked.offsetHeight < scroller.clientHeight ? "center" : "start" });
  } else if (line && room.dataset.at !== "end") {
    line.scrollIntoView();
  }
  track();
}

start();
let height = scroller.scrollHeight - scroller.clientHeight;
scroller.addEventListener("scroll", () => {
  // Content that grew, such as an image that loaded, is not the reader scrolling away.
  const grew = height !== (height = scroller.scrollHeight - scroller.clientHeight);
  if (grew && pinned) toBottom();
  track();
});
// A fold opens downwards from where it was clicked, even at the end of the conversation.
on("click", "#feed summary", (summary) => {
  if (!summary.parentElement.open) pinned = false;
});
document.addEventListener("visibilitychange", track);
latest.addEventListener("click", () => goToLatest());
const resized = new ResizeObserver(() => {
  if (pinned) toBottom();
  else latest.hidden = isAtEnd();
  height = scroller.scrollHeight - scroller.clientHeight;
});
for (const box of [scroller, scroller.firstElementChild]) resized.observe(box);
const loadNear = ({ isIntersecting, target }) => isIntersecting && loadMore(target === edges.before ? "before" : "after");
const nearing = new IntersectionObserver((entries) => entries.forEach(loadNear), { root: scroller, rootMargin: "400px" });
for (const [side, edge] of Object.entries(edges)) {
  nearing.observe(edge);
  edge.addEventListener("click", () => loadMore(side));
}
