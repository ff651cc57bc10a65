// What is being written, and what has not been delivered yet. Both survive a reload.
import { me } from "./live.js";

const prefix = `draft:${me}:${document.getElementById("room").dataset.liveRoom}`;

export const emptyDraft = () => ({ body: "", scope: [], reply: null, newTask: false });

export const stored = (name) => JSON.parse(localStorage.getItem(`${prefix}:${name}`));

export function storedUnder(name) {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(`${prefix}:${name}`));
  return keys.sort().map((key) => JSON.parse(localStorage.getItem(key)));
}

export function store(name, value) {
  try {
    if (value) localStorage.setItem(`${prefix}:${name}`, JSON.stringify(value));
    else localStorage.removeItem(`${prefix}:${name}`);
  } catch {
    // Full storage must not stop anyone from sending.
  }
}

const FIELDS = { space: "space_id", folder: "destination_folder_id", document: "document_ids" };

export function fieldsOf({ body, scope, reply, newTask, key }) {
  const fields = new URLSearchParams({ body });
  if (key) fields.set("key", key);
  if (newTask) fields.set("new_task", "on");
  if (reply) fields.set(reply.kind, reply.task);
  for (const { kind, id, writable } of reply ? [] : scope) {
    fields.append(writable ? "writable_document_ids" : FIELDS[kind], id);
  }
  return fields;
}
