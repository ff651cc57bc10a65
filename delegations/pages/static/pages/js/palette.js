import { on } from "/static/ui/js/dom.js";
import { searchDialog } from "./listbox.js";

const dialog = document.getElementById("palette");
const search = searchDialog(dialog);
const open = () => search("/jump");

on("click", "[data-palette]", open);
on("click", "#palette a", () => dialog.close());
document.addEventListener("keydown", (event) => {
  if (event.key?.toLowerCase() !== "k" || !(event.ctrlKey || event.metaKey) || event.shiftKey) return;
  event.preventDefault();
  if (dialog.open) dialog.close();
  else open();
});
