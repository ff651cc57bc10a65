// The Room page: sends each live change to the feed, the panel or the header.
import { all, morph, parse } from "/static/ui/js/dom.js";
import { announce } from "/static/ui/js/feedback.js";
import { refreshPreview } from "./composer.js";
import { room, showEvents } from "./feed.js";
import { me, onRoom } from "./live.js";
import { hideEcho } from "./outbox.js";
import "./viewer.js";

const lists = { open: document.getElementById("open-tasks"), finished: document.getElementById("finished-tasks") };

function showInPanel(task) {
  const shown = document.getElementById(task.id);
  if (shown && Number(task.dataset.change) < Number(shown.dataset.change)) return;
  if (shown?.dataset.say !== task.dataset.say) {
    announce(task.dataset.say);
    refreshPreview();
  }
  if (shown) morph(shown, task);
  const list = lists[task.dataset.list];
  if (shown?.parentElement === list) return;
  const hadFocus = shown?.contains(document.activeElement);
  const older = [...list.children].find((other) => Number(other.dataset.seq) < Number(task.dataset.seq));
  list.insertBefore(shown ?? task, older ?? null);
  if (hadFocus) shown.querySelector("a").focus({ preventScroll: true });
}

function showCount() {
  const count = lists.open.children.length;
  for (const badge of all("[data-open-count]")) Object.assign(badge, { textContent: count, hidden: !count });
}

onRoom("room", ({ parts, title, closed }) => {
  const arrived = parts.flatMap(parse);
  const events = arrived.filter((part) => part.matches(".event"));
  if (events.some((event) => event.dataset.author === me && !document.getElementById(event.id))) hideEcho();
  showEvents(events);
  arrived.filter((part) => part.dataset.list).forEach(showInPanel);
  showCount();
  const heading = document.querySelector("h1 bdi");
  if (heading.textContent !== title) {
    document.title = document.title.replace(heading.textContent, () => title);
    heading.textContent = title;
  }
  room.toggleAttribute("data-closed", closed);
});

showCount();
