// Dialogs, confirmations and menus.
import { all, on, whenAdded } from "./dom.js";

on("click", "[data-open]", ({ dataset }) => document.getElementById(dataset.open).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());
on("mousedown", "dialog", (dialog, event) => {
  const box = dialog.getBoundingClientRect();
  const { clientX: x, clientY: y } = event;
  const outside = x < box.left || x > box.right || y < box.top || y > box.bottom;
  if (event.target === dialog && outside) dialog.close();
});
whenAdded("dialog[data-show]", (dialog) => dialog.showModal());

export function confirmed(question, label = "Confirm") {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.querySelector("[value=yes]").textContent = label;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

// A menu is fixed to the viewport, so that no scrolling parent clips it.
function place(menu) {
  const items = menu.querySelector(".menu-items");
  const anchor = menu.querySelector("summary").getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = items;
  const fitsBelow = anchor.bottom + height + 12 < innerHeight;
  items.style.left = `${Math.max(8, anchor.left < innerWidth / 2 ? anchor.left : anchor.right - width)}px`;
  items.style.top = `${Math.max(8, fitsBelow ? anchor.bottom + 4 : anchor.top - height - 4)}px`;
}

function closeMenus(except) {
  for (const menu of all(".menu[open]")) if (menu !== except) menu.open = false;
}

function toggled(menu) {
  if (menu.open) place(menu);
  menu.toggleAttribute("data-placed", menu.open);
}

on("toggle", ".menu", toggled, true);
document.addEventListener("click", ({ target }) => {
  closeMenus(target.closest(".menu-items :is(a, button)") ? null : target.closest(".menu"));
});
document.addEventListener("scroll", () => all(".menu[open]").forEach(place), true);

on("keydown", ".menu[open]", (menu, event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    const items = all(".menu-items :is(a, button)", menu);
    const index = Math.max(items.indexOf(document.activeElement), Math.min(0, -step));
    items.at((index + step) % items.length).focus();
  } else if (event.key === "Escape") {
    menu.open = false;
    menu.querySelector("summary").focus();
  } else {
    return;
  }
  event.preventDefault();
});
