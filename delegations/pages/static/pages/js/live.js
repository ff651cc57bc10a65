// This tab's end of the stream. Updates arrive as "live:<type>" events on the document.
const followed = document.querySelector("[data-live-room]")?.dataset;
export const me = document.getElementById("rail-rooms").dataset.member;
const tab = { room: followed?.liveRoom, cursor: Number(followed?.cursor) };

async function openPort() {
  const url = new URL("hub.js", import.meta.url);
  if (globalThis.SharedWorker) return new SharedWorker(url, { type: "module" }).port;
  const { port1, port2 } = new MessageChannel();
  (await import(url)).join(port2);
  return port1;
}

export const onLive = (type, handle) => document.addEventListener(`live:${type}`, ({ detail }) => handle(detail));

/** As `onLive`, for the Room that this page shows. */
export const onRoom = (type, handle) => onLive(type, (update) => update.room === tab.room && handle(update));

openPort().then((port) => {
  const subscribe = () => port.postMessage(tab);
  const leave = () => port.postMessage({ leave: true });
  port.onmessage = ({ data }) => document.dispatchEvent(new CustomEvent(`live:${data.type}`, { detail: data }));
  addEventListener("pagehide", leave);
  addEventListener("pageshow", ({ persisted }) => persisted && subscribe());
  if (!globalThis.SharedWorker) {
    document.addEventListener("visibilitychange", () => (document.hidden ? leave() : subscribe()));
  }
  subscribe();
});

onRoom("room", ({ cursor }) => (tab.cursor = Math.max(tab.cursor, cursor)));
onRoom("stale", () => location.reload());
onRoom("gone", () => document.getElementById("main").replaceChildren(document.getElementById("room-gone").content));
for (const state of ["online", "offline", "signed-out"]) {
  onLive(state, () => (document.body.dataset.live = state));
}
