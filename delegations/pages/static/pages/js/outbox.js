// Messages on their way. Each shows at once, goes out in order, and keeps its key across retries.
import { parse } from "/static/ui/js/dom.js";
import { request } from "/static/ui/js/requests.js";
import { fieldsOf, store, storedUnder } from "./draft.js";
import { room, showEvents } from "./feed.js";

const outbox = document.getElementById("outbox");
let queue = Promise.resolve();

export class Outbox {
  /** `takeBack(draft, problem)` puts a message in the composer, if it can, and says so. */
  constructor(takeBack) {
    this.takeBack = takeBack;
    for (const draft of storedUnder("unsent:")) this.fail(this.show(draft), "It may not have been sent.");
  }

  send(draft) {
    const key = `${Date.now()}-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;
    const message = { ...draft, key };
    store(`unsent:${key}`, message);
    return this.deliver(message, this.show(message));
  }

  show(message) {
    const row = document.getElementById("unsent").content.firstElementChild.cloneNode(true);
    row.querySelector(".as-typed").textContent = message.body;
    row.addEventListener("click", ({ target }) => {
      const choice = target.closest("button")?.value;
      if (choice === "retry") this.deliver(message, row);
      if (choice === "discard" || (choice === "edit" && this.takeBack(message))) this.forget(message, row);
    });
    outbox.append(row);
    return row;
  }

  deliver(message, row) {
    row.classList.remove("failed");
    return (queue = queue.then(async () => {
      row.classList.add("in-flight");
      try {
        const signal = AbortSignal.timeout(30000);
        const response = await request(`${room.dataset.url}/messages`, fieldsOf(message), { signal });
        const { parts } = await response.json();
        this.forget(message, row);
        showEvents(parts.flatMap(parse));
      } catch (error) {
        // A refusal is final, so its text goes back to be corrected. Anything else may have landed.
        const refused = error.status >= 400 && error.status < 500 && ![401, 408].includes(error.status);
        if (refused && this.takeBack(message, error.message)) this.forget(message, row);
        else this.fail(row, error.message);
      }
    }));
  }

  fail(row, problem) {
    row.hidden = false;
    row.classList.replace("in-flight", "failed") || row.classList.add("failed");
    row.querySelector("[role=alert]").textContent = problem;
  }

  forget(message, row) {
    store(`unsent:${message.key}`, null);
    row.remove();
  }
}

/** The stream can bring our own message before the reply to its POST does. */
export function hideEcho() {
  const row = outbox.querySelector(".in-flight");
  if (row) row.hidden = true;
}
