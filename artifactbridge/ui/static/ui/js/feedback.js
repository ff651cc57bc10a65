import { element } from "./dom.js";

export function toast(text, level = "success") {
  const toasts = document.getElementById("toasts");
  // Showing it again lifts it above any open dialog.
  toasts.togglePopover(false);
  toasts.togglePopover(true);
  const note = element("div", { className: `toast ${level}`, dir: "auto" }, text);
  note.addEventListener("click", () => note.remove());
  toasts.append(note);
  setTimeout(() => note.remove(), level === "error" ? 12000 : 5000);
}

/** Tells screen readers, and nobody else. */
export function announce(text) {
  const line = element("p", {}, text);
  document.getElementById("announcer").append(line);
  setTimeout(() => line.remove(), 20000);
}
