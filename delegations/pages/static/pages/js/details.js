// A task's Details page: draws itself again when its card in the Room changes.
import { morph, parse } from "/static/ui/js/dom.js";
import { announce } from "/static/ui/js/feedback.js";
import { request } from "/static/ui/js/requests.js";
import { onRoom } from "./live.js";
import "./viewer.js";

const details = document.getElementById("details");
let loading = Promise.resolve();
let waiting = false;

async function reload() {
  waiting = false;
  const response = await request(location.href).catch(() => null);
  if (!response) return;
  const [fresh] = parse(await response.text());
  if (fresh.dataset.say !== details.dataset.say) announce(fresh.dataset.say);
  morph(details, fresh);
}

function reloadSoon() {
  if (!waiting) loading = loading.then(reload);
  waiting = true;
}

onRoom("room", ({ parts }) => {
  if (parts.some((html) => html.includes(details.dataset.task) || html.includes("data-erased"))) reloadSoon();
});
// Refusals and the place in the queue change without a change to the card.
setInterval(() => document.hidden || "finished" in details.dataset || reloadSoon(), 5000);
