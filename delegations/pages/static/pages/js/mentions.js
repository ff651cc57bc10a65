// The picker that opens on "@".
import { all, element, whenAdded } from "/static/ui/js/dom.js";
import { request } from "/static/ui/js/requests.js";
import { Listbox } from "./listbox.js";

const FRESH_FOR = 3000;
const SHOWN = 8;
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

let pattern;

/** Marks the names of agents and people in messages. A later call brings newer names. */
function highlight(names) {
  const escaped = names.sort((a, b) => b.length - a.length).map((name) => name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  const isWatching = Boolean(pattern);
  pattern = new RegExp(`(?<![\\p{L}\\p{N}_/])(@(?:${escaped.join("|")}))(?![\\p{L}\\p{N}_])`, "iu");
  if (isWatching) return;
  whenAdded("#feed .prose", (prose) => {
    const walker = document.createTreeWalker(prose, NodeFilter.SHOW_TEXT);
    const texts = [];
    while (walker.nextNode()) if (walker.currentNode.data.includes("@")) texts.push(walker.currentNode);
    for (const text of texts.filter((node) => !node.parentElement.closest("a, blockquote, code, pre"))) {
      const pieces = text.data.split(pattern);
      text.replaceWith(...pieces.map((piece, n) => (n % 2 ? element("bdi", { className: "mention" }, piece) : piece)));
    }
  });
}

/** Returns a key handler that says whether the picker used the key. */
export function mentionPicker(field, list, url) {
  const listbox = new Listbox(field, list);
  let loadedAt = 0;
  let dismissed = false;

  const typed = () => field.value.slice(0, field.selectionStart).match(/(?<![\p{L}\p{N}_])@(?! )([^@\n]{0,60})$/u);

  function filter() {
    const query = !dismissed && document.activeElement === field && typed();
    let shown = 0;
    for (const option of all("[role=option]", list)) {
      const matches = query && ` ${fold(option.dataset.name)}`.includes(` ${fold(query[1])}`);
      option.hidden = !matches || ++shown > SHOWN;
    }
    list.hidden = !shown;
    const { options, selected } = listbox;
    listbox.select(options.find((option) => option.dataset.name === selected?.dataset.name) ?? options[0]);
  }

  async function load() {
    if (Date.now() - loadedAt < FRESH_FOR) return;
    loadedAt = Date.now();
    const response = await request(url).catch(() => null);
    if (response) list.innerHTML = await response.text();
    if (response) highlight(all("[role=option]", list).map((option) => option.dataset.name));
    filter();
  }

  list.addEventListener("click", ({ target }) => {
    const option = target.closest("[role=option]");
    if (!option) return;
    field.setRangeText(`@${option.dataset.name} `, typed().index, field.selectionStart, "end");
    field.dispatchEvent(new Event("input", { bubbles: true }));
  });
  field.addEventListener("input", () => {
    if (typed()?.[1] === "") {
      dismissed = false;
      listbox.select(null);
      load();
    }
    filter();
  });
  field.addEventListener("focus", () => loadedAt || load());
  field.addEventListener("blur", filter);
  field.addEventListener("click", filter);
  field.addEventListener("keyup", ({ key }) => /Left|Right|Home|End/.test(key) && filter());
  load();

  return (event) => {
    if (list.hidden || event.shiftKey) return false;
    if (event.key !== "Escape") return listbox.handle(event, ["Enter", "Tab"]);
    dismissed = true;
    filter();
    return true;
  };
}
