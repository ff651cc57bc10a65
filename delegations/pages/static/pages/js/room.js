// The Room page: sends each live change to the feed, the panel or the header.
import { all, morph, on, parse, whenAdded } from "/static/ui/js/dom.js";
import { announce } from "/static/ui/js/feedback.js";
import { request } from "/static/ui/js/requests.js";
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

function offerAnswer(button) {
  button.hidden = !lists.open.querySelector(`[data-asks="${button.dataset.question}"]`);
}

function showCount() {
  const count = lists.open.children.length;
  for (const badge of all("[data-open-count]")) Object.assign(badge, { textContent: count, hidden: !count });
}

async function loadSteps(fold) {
  const response = fold.open && (await request(fold.dataset.steps).catch(() => null));
  if (response) fold.querySelector("ol").innerHTML = await response.text();
}

function show(parts) {
  const arrived = parts.flatMap(parse);
  const events = arrived.filter((part) => part.matches(".event"));
  if (events.some((event) => event.dataset.author === me && !document.getElementById(event.id))) hideEcho();
  showEvents(events);
  arrived.filter((part) => part.dataset.list).forEach(showInPanel);
  if (events.some((event) => event.dataset.erased)) document.getElementById("announcer").replaceChildren();
  for (const { id, dataset } of events) {
    all(`#${id} .steps`).forEach(loadSteps);
    for (const quote of all(`[data-quotes="${dataset.erased}"]`)) quote.textContent = "Erased request";
    for (const button of all(`[data-post="/tasks/${dataset.replaces}/send-again"]`)) button.remove();
  }
  all("[data-question]").forEach(offerAnswer);
  showCount();
}

// A queued task's place and reason follow from other Rooms' tasks, so no update brings them.
setInterval(async () => {
  if (document.hidden || !lists.open.querySelector("[data-state=queued]")) return;
  const response = await request(`${room.dataset.url}/queue`).catch(() => null);
  if (response) show((await response.json()).parts);
}, 3000);

whenAdded("[data-question]", offerAnswer);
on("toggle", ".steps", loadSteps, true);

onRoom("room", ({ parts, title, closed }) => {
  show(parts);
  const heading = document.querySelector("h1 bdi");
  if (heading.textContent !== title) {
    document.title = document.title.replace(heading.textContent, () => title);
    heading.textContent = title;
  }
  room.toggleAttribute("data-closed", closed);
});

showCount();
