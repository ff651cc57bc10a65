// Single-key shortcuts, which apply only while no field, menu or dialog has the keyboard.
import { all } from "./dom.js";

const ROWS = "a.item-title, #feed > .event";
let goingTo = false;

/** Moves the focus through a list or a conversation. A conversation is entered at its end. */
function step(by) {
  const rows = all(ROWS, document.getElementById("main"));
  const current = rows.findIndex((row) => (row.closest(".item") ?? row).contains(document.activeElement));
  const row = current < 0 ? rows.at(rows[0]?.matches(".event") ? -1 : 0) : rows[current + by];
  if (!row) return;
  if (row.tabIndex < 0) row.tabIndex = -1;
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

/** An element names its own keys in data-shortcut. One in a list's row needs the focus in that row. */
function targetOf(keys) {
  const row = document.activeElement.closest(".item");
  return all("[data-shortcut]").find((one) => one.dataset.shortcut === keys && [null, row].includes(one.closest(".item")));
}

document.addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (ctrlKey || metaKey || altKey || target.closest("input, textarea, select, dialog, .menu[open]")) return;
  const keys = goingTo ? `g ${key}` : key;
  goingTo = keys === "g";
  const by = { j: 1, k: -1 }[keys];
  const wanted = targetOf(keys);
  if (by) step(by);
  else if (wanted?.matches("textarea")) wanted.focus();
  else if (wanted) wanted.click();
  else return;
  event.preventDefault();
});
