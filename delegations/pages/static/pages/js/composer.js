import { all, debounced, element, morph, on, parse, whenAdded } from "/static/ui/js/dom.js";
import { request } from "/static/ui/js/requests.js";
import { emptyDraft, fieldsOf, store, stored } from "./draft.js";
import { goToLatest, room } from "./feed.js";
import { acceptImages } from "./images.js";
import { isComposing, searchDialog } from "./listbox.js";
import { mentionPicker } from "./mentions.js";
import { Outbox } from "./outbox.js";

const byId = (id) => document.getElementById(id);
const form = byId("composer");
const field = form.elements.body;
const url = room.dataset.url;
let draft = stored("text") ?? emptyDraft();
let previewing;

function showProblem(text = "") {
  Object.assign(byId("composer-problem"), { textContent: text, hidden: !text });
}

async function loadPreview() {
  previewing?.abort();
  const { signal } = (previewing = new AbortController());
  let html = "";
  if (draft.body.includes("@") || draft.reply || draft.scope.length) {
    const sent = request(`${url}/preview`, fieldsOf(draft), { signal });
    html = await sent.then((response) => response.text()).catch(() => "");
  }
  if (signal.aborted) return;
  const [empty] = parse('<div id="preview" class="preview" aria-live="polite"></div>');
  empty.innerHTML = html.trim();
  morph(byId("preview"), empty);
}

export const refreshPreview = debounced(loadPreview, 180);

function chip(item) {
  const made = byId(`chip-${item.kind}`).content.firstElementChild.cloneNode(true);
  made.querySelector("bdi").textContent = item.title;
  const remove = made.querySelector(".chip-remove");
  remove.ariaLabel = `Remove ${item.title}`;
  remove.onclick = () => change({ scope: draft.scope.filter((other) => other !== item) });
  const proposals = made.querySelector("input");
  if (proposals) {
    proposals.checked = item.writable;
    proposals.parentElement.hidden = !item.editable;
    proposals.onchange = () => {
      item.writable = proposals.checked;
      save();
    };
  }
  return made;
}

function save() {
  store("text", draft.body || draft.scope.length || draft.reply ? draft : null);
  field.style.height = "0";
  field.style.height = `${field.scrollHeight}px`;
  refreshPreview();
}

function draw() {
  if (field.value !== draft.body) field.value = draft.body;
  byId("chips").replaceChildren(...(draft.reply ? [] : draft.scope.map(chip)));
  form.classList.toggle("replying", Boolean(draft.reply));
  byId("reply-label").replaceChildren(element("bdi", {}, draft.reply?.label ?? ""));
  save();
}

function change(changes) {
  draft = { ...draft, ...changes };
  draw();
  field.focus();
}

const outbox = new Outbox((message, problem) => {
  // Text typed since then is never overwritten.
  if (problem && draft.body.trim()) return false;
  change({ ...message, key: null, body: [draft.body, message.body].filter(Boolean).join("\n") });
  showProblem(problem);
  return true;
});
const pickerTook = mentionPicker(field, byId("mentions"), `${url}/mentions`);
const isUploading = acceptImages({
  field,
  zone: room,
  input: byId("image-input"),
  url: `${url}/images`,
  onProblem: showProblem,
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (isUploading()) return showProblem("An image is still uploading.");
  if (!draft.body.trim()) return field.focus();
  const sent = outbox.send(draft);
  showProblem();
  change(emptyDraft());
  loadPreview();
  goToLatest(sent);
});

field.addEventListener("input", () => {
  draft.body = field.value;
  showProblem();
  save();
});

field.addEventListener("keydown", (event) => {
  if (isComposing(event) || pickerTook(event)) return;
  if (event.key === "Escape" && draft.reply) change({ reply: null });
  else if (event.key === "Escape") byId("feed-scroll").focus();
  // A touch keyboard has no Shift+Enter, so there Enter makes a new line.
  const sends = event.ctrlKey || event.metaKey || !(event.shiftKey || matchMedia("(pointer: coarse)").matches);
  if (event.key === "Enter" && sends) {
    event.preventDefault();
    form.requestSubmit();
  }
});

const chooser = byId("chooser");
const openChooser = searchDialog(chooser);
on("click", "[data-choose]", ({ dataset }) => {
  chooser.querySelector("input").placeholder = dataset.prompt;
  openChooser(`${url}/choices/${dataset.choose}`);
});
on("click", "#chooser [role=option]", ({ dataset: { kind, id, title, editable } }) => {
  // A task has any number of documents, but one Space and one folder.
  const others = draft.scope.filter((item) => item.id !== id && (kind === "document" || item.kind !== kind));
  chooser.close();
  change({ scope: [...others, { kind, id, title, editable: editable !== undefined, writable: false }] });
});

on("click", "[data-reply]", ({ dataset }) => {
  byId("panel").togglePopover(false);
  const body = draft.body || (dataset.prefill ?? "");
  change({ body, reply: { kind: dataset.reply, task: dataset.task, label: dataset.label } });
});
on("click", "#stop-replying", () => change({ reply: null }));
on("click", "[data-intent]", ({ dataset }) => change({ newTask: dataset.intent === "task" }));
on("click", "#add-image", () => byId("image-input").click());
// In a message that suggests tasks, each example is a button that writes it into the composer.
whenAdded(".prose:has(~ .suggestion) code", (code) => {
  const example = element("button", { className: "example" }, code.textContent);
  example.dataset.suggest = code.textContent;
  if (code.textContent.startsWith("@")) code.replaceWith(example);
});
on("click", "[data-suggest]", ({ dataset }) => {
  const isSuggested = all("[data-suggest]").some((other) => other.dataset.suggest === draft.body);
  const typed = isSuggested ? "" : draft.body;
  change({ body: typed.includes(dataset.suggest) ? typed : `${dataset.suggest} ${typed}`.trim(), reply: null });
});
on("click", "#add-mention", () => {
  const spaced = /\S$/.test(field.value.slice(0, field.selectionStart)) ? " @" : "@";
  field.focus();
  field.setRangeText(spaced, field.selectionStart, field.selectionEnd, "end");
  field.dispatchEvent(new Event("input"));
});

// Whatever was typed before this script loaded is kept.
if (field.value) draft.body = field.value;
draw();
form.dataset.ready = "";
if (matchMedia("(pointer: fine)").matches && document.activeElement === document.body) field.focus();
