// One stream for all of a browser's tabs. This runs as a shared worker: a browser allows only
// six connections to a host, and a stream for each tab would use them up.

const SILENCE_LIMIT = 40000;
const MAX_ROOMS = 100;
const tabs = new Map();
let stream, planned, watchdog;
let failures = 0;

export function join(port) {
  port.onmessage = ({ data }) => {
    if (data.leave) tabs.delete(port);
    else tabs.set(port, data);
    connectAfter(data.leave ? 1000 : 20);
  };
}

function connectAfter(delay) {
  clearTimeout(planned);
  planned = setTimeout(connect, delay);
}

// The server says "online" regularly, so silence means that the connection died unnoticed.
function expectNews() {
  clearTimeout(watchdog);
  watchdog = setTimeout(connect, SILENCE_LIMIT);
}

function address() {
  const query = new URLSearchParams();
  const cursors = new Map();
  for (const { room, cursor } of tabs.values()) {
    if (room) cursors.set(room, Math.min(cursor, cursors.get(room) ?? cursor));
  }
  // A tab that crashed never leaves, so the newest count.
  for (const [room, cursor] of [...cursors].slice(-MAX_ROOMS)) query.append("room", `${room}:${cursor}`);
  return `/live?${query}`;
}

function connect() {
  stream?.close();
  if (!tabs.size) return;
  stream = new EventSource(address());
  stream.onmessage = ({ data }) => receive(JSON.parse(data));
  stream.onerror = () => {
    // The browser's own retry would reuse the old cursors.
    stream.close();
    if (failures++) receive({ type: "offline" });
    connectAfter(Math.min(250 * 2 ** failures, 5000) * (0.5 + Math.random()));
  };
  expectNews();
}

function receive(update) {
  if (update.type === "online") failures = 0;
  if (update.type === "signed-out") {
    stream.close();
    connectAfter(5000);
  }
  expectNews();
  for (const [port, tab] of tabs) {
    if (tab.room && tab.room === update.room) {
      // A tab that joined with an older cursor waits for the stream that starts from there.
      if (update.type === "room" && update.since > tab.cursor) continue;
      if (update.type === "room") tab.cursor = Math.max(tab.cursor, update.cursor);
      if (update.type === "gone" || update.type === "stale") tab.room = null;
    }
    port.postMessage(update);
  }
}

globalThis.onconnect = ({ ports }) => join(ports[0]);
