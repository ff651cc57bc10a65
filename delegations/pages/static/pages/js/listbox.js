// A list of options that is steered from a text field, which keeps the focus.
import { all } from "/static/ui/js/dom.js";
import { request } from "/static/ui/js/requests.js";

export const isComposing = (event) => event.isComposing || event.keyCode === 229;

export class Listbox {
  constructor(field, list) {
    Object.assign(this, { field, list });
    list.addEventListener("mousedown", (event) => event.preventDefault());
    list.addEventListener("mousemove", ({ target }) => {
      const option = target.closest("[role=option]");
      if (option) this.select(option);
    });
  }

  get options() {
    return all("[role=option]:not([hidden])", this.list);
  }

  select(option) {
    this.selected?.removeAttribute("aria-selected");
    this.selected = option;
    if (!option) return this.field.removeAttribute("aria-activedescendant");
    option.id ||= `${this.list.id}-${all("[role=option]", this.list).indexOf(option)}`;
    option.ariaSelected = "true";
    this.field.setAttribute("aria-activedescendant", option.id);
  }

  /** Returns whether the key was for the list. */
  handle(event, choosers = ["Enter"]) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const options = this.options;
    if (!this.selected || isComposing(event) || !(step || choosers.includes(event.key))) return false;
    event.preventDefault();
    if (step) {
      this.select(options.at((options.indexOf(this.selected) + step) % options.length));
      this.selected.scrollIntoView({ block: "nearest" });
    } else {
      this.selected.click();
    }
    return true;
  }
}

/** Fills a dialog's list from the server as its field changes. Returns a function that opens it. */
export function searchDialog(dialog) {
  const field = dialog.querySelector("input");
  const status = dialog.querySelector("[role=status]");
  const listbox = new Listbox(field, dialog.querySelector("[role=listbox]"));
  let url, running, loading;

  async function load() {
    running?.abort();
    const { signal } = (running = new AbortController());
    try {
      const response = await request(`${url}?${new URLSearchParams({ q: field.value })}`, null, { signal });
      listbox.list.innerHTML = await response.text();
      listbox.select(listbox.options[0]);
      status.textContent = listbox.selected ? "" : "Nothing found.";
    } catch (error) {
      if (signal.aborted) return;
      listbox.list.replaceChildren();
      listbox.select(null);
      status.textContent = error.message;
    }
    listbox.list.hidden = !listbox.selected;
    field.ariaExpanded = String(Boolean(listbox.selected));
  }

  field.addEventListener("input", () => (loading = load()));
  field.addEventListener("keydown", async (event) => {
    if (event.key === "Enter" && !isComposing(event)) {
      // A quick typist presses Enter before the results for their last letter are in.
      event.preventDefault();
      await loading;
    }
    listbox.handle(event);
  });
  return (source) => {
    url = source;
    field.value = "";
    listbox.list.replaceChildren();
    if (!dialog.open) dialog.showModal();
    loading = load();
  };
}
