import { element, on, whenAdded } from "./dom.js";
import { toast } from "./feedback.js";

async function copy(text, button) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else {
    // Browsers offer no clipboard API on plain HTTP away from loopback.
    const field = element("textarea", { className: "sr-only", value: text });
    (button.closest("dialog") ?? document.body).append(field);
    field.select();
    document.execCommand("copy");
    field.remove();
    button.focus();
  }
}

async function textOf(button) {
  const { copy: text, copyUrl, copyLink } = button.dataset;
  if (copyLink) return new URL(copyLink, location).href;
  if (!copyUrl) return text ?? button.parentElement.querySelector("pre").textContent;
  const response = await fetch(copyUrl, { redirect: "error" });
  if (!response.ok) throw new Error(response.statusText);
  return response.text();
}

whenAdded(":is(#feed, .prose.document) pre.code", (code) => {
  const button = element("button", { type: "button", className: "button small", ariaLabel: "Copy code" }, "Copy");
  button.dataset.copyCode = "";
  const block = element("div", { className: "code-block" });
  code.replaceWith(block);
  block.append(code, button);
});

on("click", "[data-copy], [data-copy-url], [data-copy-link], [data-copy-code]", async (button) => {
  try {
    await copy(await textOf(button), button);
    toast("Copied");
  } catch {
    toast("Could not copy. Select the text and copy it by hand.", "error");
  }
});
