// What every page does. Behaviour hangs on data- attributes, since no inline script may run.
import { all, on, whenAdded } from "./dom.js";
import { toast } from "./feedback.js";
import "./copy.js";
import "./keys.js";
import "./overlays.js";
import "./refresh.js";
import "./requests.js";
import "./time.js";

whenAdded("[data-toast]", (note) => {
  toast(note.textContent, note.dataset.toast);
  note.remove();
});

whenAdded("[data-mac]", (key) => {
  if (/Mac|iPhone|iPad/.test(navigator.platform)) key.textContent = key.dataset.mac;
});

whenAdded(".settings-nav [aria-current]", (link) => {
  link.parentElement.scrollLeft = link.offsetLeft - 80;
});

whenAdded("[data-reveal]", (part) => part.scrollIntoView({ block: "center" }));

on("click", "[data-back]", () => (history.length > 1 ? history.back() : location.assign("/")));

on("click", "[data-set-theme]", ({ dataset }) => {
  document.documentElement.dataset.theme = dataset.setTheme;
  document.cookie = `theme=${dataset.setTheme}; path=/; max-age=31536000; samesite=lax`;
});

on("change", "form[data-autosubmit]", (form) => form.requestSubmit());

on("input", "[data-filter] > input", (input) => {
  const wanted = input.value.trim().toLowerCase();
  for (const item of all("[data-filter-item]", input.parentElement)) {
    item.hidden = !item.textContent.toLowerCase().includes(wanted);
  }
});

on("keydown", "[data-filter] > input", (input, event) => {
  if (event.key === "Enter") event.preventDefault();
});

on("keydown", "form textarea", (field, event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.defaultPrevented) {
    field.form.requestSubmit();
  }
});
