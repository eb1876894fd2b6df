// Builds and updates elements. A string only ever becomes a text node or an attribute's value, never markup.

function fill(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) {
      element[name] = value;
    } else if (name === "style") {
      // The Content-Security-Policy forbids the attribute, and allows this.
      Object.assign(element.style, value);
    } else if (value !== undefined && value !== false) {
      element.setAttribute(name, value === true ? "" : value);
    }
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** An element, as in h("a.brand", {href}, "text"). A child that is false, null, undefined or empty is left out. */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = fill(document.createElement(tag), properties, children);
  element.classList.add(...classes);
  return element;
}

export function svg(tag, properties = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

/**
 * Gives a parent these children, changing only what differs, so that focus, selection and animations outlast a
 * refresh. An element with a data-key is matched by it, and any other by its place.
 */
export function update(parent, ...children) {
  const focused = document.activeElement;
  patchChildren(
    parent,
    present(children).map((child) => (child instanceof Node ? child : new Text(child))),
  );
  if (focused?.isConnected && focused !== document.activeElement) {
    focused.focus({ preventScroll: true });
  }
}

const keyOf = (node, index) => `${node.nodeName} ${node.dataset?.key ?? `#${index}`}`;

function patchChildren(parent, wanted) {
  const existing = new Map([...parent.childNodes].map((node, index) => [keyOf(node, index), node]));
  const nodes = wanted.map((node, index) => {
    const old = existing.get(keyOf(node, index));
    existing.delete(keyOf(node, index));
    return old ? patch(old, node) : node;
  });
  for (const gone of existing.values()) {
    gone.remove();
  }
  nodes.forEach((node, index) => {
    if (parent.childNodes[index] !== node) {
      parent.insertBefore(node, parent.childNodes[index] ?? null);
    }
  });
}

function patch(old, wanted) {
  if (old instanceof Text) {
    if (old.data !== wanted.data) {
      old.data = wanted.data;
    }
    return old;
  }
  for (const name of old.getAttributeNames().filter((name) => !wanted.hasAttribute(name))) {
    old.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (name === "style") {
      old.style.cssText = wanted.style.cssText;
    } else if (old.getAttribute(name) !== value) {
      old.setAttribute(name, value);
    }
  }
  old.onclick = wanted.onclick;
  patchChildren(old, [...wanted.childNodes]);
  return old;
}
