// Keeps the open Inbox current, without taking the focus or the scroll position.
import { request } from "../ui/js/requests.js";

const itemsIn = (list) => [...list.querySelectorAll(".item")];
const summary = (list) => itemsIn(list).map((item) => item.id + item.dataset.length).join();

async function refresh() {
  const response = await request(location.href).catch(() => null);
  if (!response) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const [shown, fresh] = [document, page].map((root) => root.getElementById("inbox-items"));
  if (!fresh || summary(fresh) === summary(shown)) return;
  const control = document.activeElement;
  const row = control.closest(".item");
  const position = itemsIn(shown).indexOf(row);
  const tab = shown.querySelector(".tabs :focus")?.getAttribute("href");
  shown.replaceWith(fresh);
  htmx.process(fresh);
  if (tab) fresh.querySelector(`[href="${tab}"]`).focus();
  if (!row) return;
  const next = document.getElementById(row.id) ?? itemsIn(fresh)[position] ?? itemsIn(fresh).at(-1);
  next?.querySelector(control.tagName)?.focus({ preventScroll: true });
}

document.addEventListener("live:inbox", refresh);
document.addEventListener("inbox-changed", refresh);
