// Keeps each part with an id and data-refresh current, and leaves the rest of the page as it is.
import { all, morph, on } from "./dom.js";

const SECONDS = Number(document.querySelector("[data-refresh]")?.dataset.refresh) || 3;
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
  for (const part of !html || isInUse() ? [] : parts) {
    morph(part, page.getElementById(part.id) ?? part.cloneNode(false));
    htmx.process(part);
  }
}

function keepRefreshing() {
  setTimeout(() => refresh().finally(keepRefreshing), SECONDS * 1000);
}

on("htmx:afterRequest", "[data-refresh] form", (_, { detail }) => detail.xhr.status === 204 && setTimeout(refresh));
keepRefreshing();
