// Keeps the rail's unread marks and Inbox count current.
import { all, morph, on, parse } from "/static/ui/js/dom.js";
import { request } from "/static/ui/js/requests.js";
import { me, onLive } from "./live.js";

let stale = false;
let timer;

async function refresh() {
  timer = null;
  if (document.hidden) return;
  stale = false;
  const query = new URLSearchParams({ path: location.pathname });
  const response = await request(`/rail?${query}`).catch(() => null);
  if (!response) return;
  for (const part of parse(await response.text())) morph(document.getElementById(part.id), part);
}

function refreshSoon() {
  stale = true;
  // Spread out, since every open tab of the workspace may have heard the same news.
  timer ??= setTimeout(refresh, 300 + Math.random() * 1200);
}

function addLink(room) {
  const link = document.getElementById("rail-link").content.firstElementChild.cloneNode(true);
  Object.assign(link, { id: `rail-${room}`, href: `/rooms/${room}` });
  document.querySelector("#rail-rooms .nav-heading").after(link);
  return link;
}

onLive("activity", ({ workspace, room, seq, title, closed, private: isPrivate }) => {
  if (workspace !== document.body.dataset.workspace) return;
  const known = document.getElementById(`rail-${room}`);
  if (closed) return known?.ariaCurrent || known?.remove();
  const link = known ?? addLink(room);
  link.querySelector("bdi").textContent = title;
  link.classList.toggle("private", isPrivate);
  if (!link.ariaCurrent && seq > Number(link.dataset.read)) link.classList.add("unread");
});
onLive("inbox", ({ member }) => member === me && refreshSoon());
onLive("gone", refreshSoon);
onLive("offline", () => (stale = true));
onLive("online", () => stale && refreshSoon());
document.addEventListener("visibilitychange", () => document.hidden || refreshSoon());

on("submit", "form[action^='/accounts/logout']", () => {
  for (const key of Object.keys(localStorage)) if (key.startsWith("draft:")) localStorage.removeItem(key);
});

// Alt+Up and Alt+Down step through the Rooms.
document.addEventListener("keydown", (event) => {
  const step = event.altKey && { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const links = all("#rail-rooms a.nav-link");
  if (!step || !links.length || event.target.value) return;
  event.preventDefault();
  const index = Math.max(links.findIndex((link) => link.ariaCurrent), Math.min(0, -step));
  links.at((index + step) % links.length).click();
});
