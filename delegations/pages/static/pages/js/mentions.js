// The picker that opens on "@".
import { all } from "/static/ui/js/dom.js";
import { request } from "/static/ui/js/requests.js";
import { Listbox } from "./listbox.js";

const FRESH_FOR = 3000;
const SHOWN = 8;
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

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
