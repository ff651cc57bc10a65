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

/** The elements of some HTML from our own server. */
export const parse = (html) => [...element("template", { innerHTML: html }).content.children];

export function debounced(work, delay) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, delay);
  };
}

const keyOf = (node) => [node.nodeName, node.id, node.dataset?.key, node.dataset?.post, node.dateTime].join();

/** Makes `node` look like `wanted`, keeping what it can: focus, selection and open folds survive. */
export function morph(node, wanted) {
  // It may have left the page while its news was on the way.
  if (!node) return;
  if (!(node instanceof Element)) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return;
  }
  if (node.matches("time, .menu, [data-keep]")) return;
  for (const { name } of [...node.attributes]) {
    if (name !== "open" && !wanted.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const spare = [...node.childNodes];
  const children = [...wanted.childNodes].map((child) => {
    const index = spare.findIndex((old) => keyOf(old) === keyOf(child));
    if (index < 0) return child;
    const [kept] = spare.splice(index, 1);
    morph(kept, child);
    return kept;
  });
  for (const old of spare) old.remove();
  const focused = document.activeElement;
  children.forEach((child, index) => {
    if (node.childNodes[index] !== child) node.insertBefore(child, node.childNodes[index] ?? null);
  });
  if (focused.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
}
