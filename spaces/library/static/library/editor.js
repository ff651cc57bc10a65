// The editor's live preview, its save key, and a warning before unsaved text is left behind.
import { on, whenAdded } from "../ui/js/dom.js";
import { request } from "../ui/js/requests.js";

const PAUSE = 350;
let timer;
let latest = 0;
let isUnsaved = false;

async function preview(editor) {
  const draft = document.getElementById("draft");
  draft.elements.content.value = editor.elements.content.value;
  if (editor.dataset.format === "html") return draft.submit();
  const pane = editor.querySelector(".draft");
  const turn = ++latest;
  try {
    const html = await (await request(draft.action, new FormData(draft))).text();
    if (turn === latest) pane.innerHTML = html;
  } catch (error) {
    if (turn === latest) pane.textContent = error.message;
  }
}

whenAdded("#editor", (editor) => {
  const { title, content, settling } = editor.elements;
  (title && !title.value ? title : content).focus({ preventScroll: true });
  if (settling) {
    const start = content.value.indexOf("<<<<<<< ");
    content.setSelectionRange(start, start);
    content.blur();
    content.focus();
  }
  preview(editor);
});

on("input", "#editor", (editor, { target }) => {
  isUnsaved = true;
  if (target.name !== "content") return;
  clearTimeout(timer);
  timer = setTimeout(preview, PAUSE, editor);
});

on("keydown", "#editor", (editor, event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  editor.requestSubmit();
});

on("htmx:beforeOnLoad", "#editor", (editor, { detail }) => {
  if (detail.xhr.getResponseHeader("HX-Redirect")) isUnsaved = false;
});

addEventListener("beforeunload", (event) => {
  if (isUnsaved) event.preventDefault();
});
