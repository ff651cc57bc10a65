// Live markup is rendered once for many readers, so it holds every control and names who each
// is for. This only decides what shows: the server checks every action.
import { me } from "./live.js";

const roles = document.querySelector("[data-roles]").dataset.roles.split(" ").filter(Boolean);
const mine = [me, ...roles].map((role) => `[data-for~="${role}"]`).join();
const sheet = new CSSStyleSheet();
sheet.replaceSync(`[data-for]:not(${mine}) { display: none !important; }`);
document.adoptedStyleSheets.push(sheet);
document.documentElement.classList.add("knows-viewer");
