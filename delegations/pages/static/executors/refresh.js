// Keeps each [data-refresh] part of the page current, and leaves the rest as it is.
import { all, morph, on } from "/static/ui/js/dom.js";

const INTERVAL = 3000;
// A row must not go while its confirmation is open or its request is out.
const isInUse = () => document.querySelector("dialog[open], .htmx-request");

async function refresh() {
  const parts = all("[data-refresh]");
  if (document.hidden || !parts.length || isInUse()) return;
  // Offline or signed out, the page just stays as it was.
  const html = await fetch(location.href, { redirect: "manual" })
    .then((response) => (response.ok ? response.text() : ""))
    .catch(() => "");
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const part of isInUse() ? [] : parts) {
    const fresh = page.getElementById(part.id);
    if (!fresh) continue;
    morph(part, fresh);
    htmx.process(part);
  }
}

function keepRefreshing() {
  setTimeout(() => refresh().finally(keepRefreshing), INTERVAL);
}

on("htmx:afterRequest", "[data-refresh] form", (_, { detail }) => detail.xhr.status === 204 && setTimeout(refresh));
keepRefreshing();
