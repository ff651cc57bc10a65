// Keeps each [data-refresh] part of the page current, and leaves the rest as it is.
import { all, on } from "/static/ui/js/dom.js";

const INTERVAL = 3000;
const lastSeen = new WeakMap();
const destination = (control) => control.form?.getAttribute("action") ?? control.getAttribute("href");

function update(part, fresh) {
  for (const token of all("[name=csrfmiddlewaretoken]", fresh)) token.remove();
  if (lastSeen.get(part) === fresh.innerHTML) return;
  lastSeen.set(part, fresh.innerHTML);
  const focused = part.contains(document.activeElement) && destination(document.activeElement);
  part.replaceChildren(...fresh.childNodes);
  htmx.process(part);
  if (focused) all("a, button", part).find((control) => destination(control) === focused)?.focus();
}

async function refresh() {
  const isInUse = () => document.querySelector("dialog[open], [data-refresh] .htmx-request") || !getSelection().isCollapsed;
  const parts = all("[data-refresh]");
  if (document.hidden || !parts.length || isInUse()) return;
  const response = await fetch(location.href).catch(() => null);
  if (!response?.ok || response.redirected) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of isInUse() ? [] : parts) {
    const fresh = page.getElementById(part.id);
    if (fresh) update(part, fresh);
  }
}

on("htmx:afterRequest", "[data-refresh] form", (_, { detail }) => detail.xhr.status === 204 && setTimeout(refresh));
(async () => {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, INTERVAL));
    await refresh().catch(() => {});
  }
})();
