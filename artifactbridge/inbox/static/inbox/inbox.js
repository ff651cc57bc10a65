// Keeps the open Inbox current, without taking the focus or the scroll position.
const REFRESH_MS = 5000;
const itemsOf = (root) => [...root.querySelectorAll("#inbox-items .item")].map((item) => item.id + item.dataset.length).join();

async function refresh() {
  const shown = document.getElementById("inbox-items");
  if (document.hidden || !shown) return;
  const headers = { "X-ArtifactBridge-Workspace": shown.dataset.workspace };
  const response = await fetch(location.href, { headers }).catch(() => null);
  if (!response?.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById("inbox-items");
  if (!fresh || itemsOf(page) === itemsOf(document)) return;
  const focused = document.activeElement.closest(".item");
  const control = document.activeElement.tagName;
  shown.replaceWith(fresh);
  htmx.process(fresh);
  if (focused) document.getElementById(focused.id)?.querySelector(control)?.focus({ preventScroll: true });
}

setInterval(refresh, REFRESH_MS);
document.addEventListener("visibilitychange", refresh);
