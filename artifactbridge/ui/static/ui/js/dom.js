export const all = (selector, root = document) => [...root.querySelectorAll(selector)];

/** Listens on the document, so that elements added later work too. */
export function on(type, selector, handle, options) {
  const listener = (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  };
  document.addEventListener(type, listener, options);
}

/** Calls `prepare` once for each matching element, now and whenever one arrives. */
export function whenAdded(selector, prepare) {
  const seen = new WeakSet();
  const visit = (root) => {
    for (const found of [...(root.matches(selector) ? [root] : []), ...all(selector, root)]) {
      if (seen.has(found)) continue;
      seen.add(found);
      prepare(found);
    }
  };
  new MutationObserver((changes) => {
    for (const { addedNodes } of changes) {
      for (const node of addedNodes) if (node instanceof Element && node.isConnected) visit(node);
    }
  }).observe(document.body, { childList: true, subtree: true });
  visit(document.body);
}

/** Children that are strings become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
