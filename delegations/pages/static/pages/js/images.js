// Pasting, dropping and choosing images. Each becomes Markdown at the cursor.
import { request } from "/static/ui/js/requests.js";

const MAX_BYTES = 3 * 1024 * 1024;

/** Returns a function that says whether an upload is still running. */
export function acceptImages({ field, zone, input, url, onProblem }) {
  let running = 0;
  let count = 0;

  function replace(from, to, text, mode) {
    field.setRangeText(text, from, to, mode);
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }

  async function upload(file) {
    if (file.size > MAX_BYTES) return onProblem(`${file.name} is larger than the limit of 3 MiB.`);
    const placeholder = `[Uploading image ${++count}…]`;
    const body = new FormData();
    let markdown = "";
    body.set("image", file);
    running++;
    replace(field.selectionStart, field.selectionEnd, `${placeholder} `, "end");
    let problem;
    try {
      markdown = await (await request(url, body)).text();
    } catch (error) {
      problem = `${file.name}: ${error.message}`;
    }
    running--;
    const at = field.value.indexOf(placeholder);
    if (at >= 0) replace(at, at + placeholder.length, markdown, "preserve");
    if (problem) onProblem(problem);
  }

  function take(files, event) {
    if (!files.length) return;
    event.preventDefault();
    field.focus();
    [...files].forEach(upload);
  }

  field.addEventListener("paste", (event) => {
    // Copying from a spreadsheet or word processor offers a picture of the text as well.
    const { files, types } = event.clipboardData;
    if (!(types.includes("text/plain") && types.includes("text/html"))) take(files, event);
  });
  zone.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.add("dropping");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("dropping"));
  zone.addEventListener("drop", (event) => {
    zone.classList.remove("dropping");
    take(event.dataTransfer.files, event);
  });
  input.addEventListener("change", (event) => {
    take(input.files, event);
    input.value = "";
  });
  return () => running > 0;
}
