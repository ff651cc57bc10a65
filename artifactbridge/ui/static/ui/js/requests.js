// Every request to our server: its CSRF token, its confirmation and how a refusal shows.
import { element, on } from "./dom.js";
import { toast } from "./feedback.js";
import { confirmed } from "./overlays.js";

const UNREACHABLE = "Could not reach the server. Check your connection and try again.";

// Signing in from another tab replaces the cookie, and with it every token in this page.
const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1] ?? document.body.dataset.csrf;

// A tab keeps its workspace when another tab switches.
const ownHeaders = () => ({
  "X-CSRFToken": csrfToken(),
  ...(document.body.dataset.workspace && { "X-ArtifactBridge-Workspace": document.body.dataset.workspace }),
});

function refusalText(status, body) {
  try {
    return JSON.parse(body).error.message;
  } catch {
    return status ? `The server answered with error ${status}. Try again.` : UNREACHABLE;
  }
}

/** GETs, or POSTs `body`. Throws an Error that can be shown, with `status` 0 if nothing answered. */
export async function request(url, body, options = {}) {
  const headers = { "HX-Request": "true", ...ownHeaders() };
  const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, ...options }).catch(() => null);
  if (response?.ok) return response;
  const status = response?.status ?? 0;
  throw Object.assign(new Error(refusalText(status, await response?.text())), { status });
}

function showRefusal({ detail: { elt, xhr } }) {
  const text = refusalText(xhr.status, xhr.responseText);
  const form = elt.closest("form:not(.action)");
  if (!form?.checkVisibility()) return toast(text, "error");
  form.querySelector(".form-error")?.remove();
  const note = element("p", { className: "form-error", role: "alert", dir: "auto" }, text);
  form.prepend(note);
  note.scrollIntoView({ block: "nearest" });
}

document.addEventListener("htmx:responseError", showRefusal);
document.addEventListener("htmx:sendError", showRefusal);

document.addEventListener("htmx:configRequest", ({ detail }) => {
  Object.assign(detail.headers, ownHeaders());
  detail.formData.delete("csrfmiddlewaretoken");
  if (detail.verb !== "get") detail.elt.closest("form")?.querySelector(".form-error")?.remove();
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  // A page with a form's own errors may come back as a 4xx.
  const isPage = detail.xhr.getResponseHeader("Content-Type")?.startsWith("text/html");
  if (isPage && [400, 409, 422].includes(detail.xhr.status)) {
    Object.assign(detail, { shouldSwap: true, isError: false });
  }
});

document.addEventListener("htmx:beforeOnLoad", (event) => {
  // Going to a fragment of the current address would not load it again.
  const url = new URL(event.detail.xhr.getResponseHeader("HX-Redirect") ?? "/", location);
  if (url.hash && url.pathname + url.search === location.pathname + location.search) {
    event.preventDefault();
    location.hash = url.hash;
    location.reload();
  }
});

document.addEventListener("htmx:confirm", async (event) => {
  const { question, elt, issueRequest } = event.detail;
  if (!question) return;
  event.preventDefault();
  const button = elt.querySelector("button:not([type=button])") ?? elt;
  if (await confirmed(question, button.textContent.trim() || button.ariaLabel || undefined)) issueRequest(true);
});

// For markup that is rendered once for many readers, and so can hold no form with a token.
on("click", "[data-post]", async (button) => {
  const { post, confirm, confirmLabel, done } = button.dataset;
  if (button.ariaBusy) return;
  if (confirm && !(await confirmed(confirm, confirmLabel || button.ariaLabel || button.textContent.trim()))) return;
  button.ariaBusy = "true";
  try {
    const next = (await request(post, new FormData())).headers.get("HX-Redirect");
    if (next) location.assign(next);
    else if (done) toast(done);
  } catch (error) {
    toast(error.message, "error");
  } finally {
    button.ariaBusy = null;
  }
});
