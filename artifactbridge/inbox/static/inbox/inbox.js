// Keeps the open Inbox current, without taking the focus or the scroll position.
const REFRESH_MS = 5000;
const itemsIn = (list) => [...list.querySelectorAll(".item")];
const summary = (list) => itemsIn(list).map((item) => item.id + item.dataset.length).join();

async function refresh() {
  const headers = { "X-ArtifactBridge-Workspace": document.getElementById("inbox-items").dataset.workspace };
  const response = await fetch(location.href, { headers }).catch(() => null);
  if (!response?.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const [shown, fresh] = [document, page].map((root) => root.getElementById("inbox-items"));
  if (!fresh || summary(fresh) === summary(shown)) return;
  const control = document.activeElement;
  const row = control.closest(".item");
  const position = itemsIn(shown).indexOf(row);
  shown.replaceWith(fresh);
  htmx.process(fresh);
  document.getElementById("rail-inbox").replaceChildren(...page.getElementById("rail-inbox").childNodes);
  if (!row) return;
  const next = document.getElementById(row.id) ?? itemsIn(fresh)[position] ?? itemsIn(fresh).at(-1);
  next?.querySelector(control.tagName)?.focus({ preventScroll: true });
}

const refreshIfSeen = () => document.hidden || refresh();
setInterval(refreshIfSeen, REFRESH_MS);
document.addEventListener("visibilitychange", refreshIfSeen);
document.addEventListener("inbox-changed", refresh);
