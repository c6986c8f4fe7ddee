// Builds elements. Text only ever enters the page as text nodes and attribute values, never as markup.

const PROPERTIES = new Set(["value", "checked", "selected"]);

function fill(element, attributes, children) {
  element.append(...present(children));
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (value == null) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") for (const name in value) element.style.setProperty(name, value[name]);
    else if (PROPERTIES.has(key)) element[key] = value;
    else if (key.startsWith("aria-")) element.setAttribute(key, value);
    else if (value !== false) element.setAttribute(key, value === true ? "" : value);
  }
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** h("p.note.small", {title: "..."}, "text", child) */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = fill(document.createElement(tag || "div"), attributes, children);
  element.classList.add(...classes);
  return element;
}

export function svg(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
  element.classList.add(...classes);
  return element;
}

export function show(parent, ...children) {
  parent.replaceChildren(...present(children));
}

/** Returns a function that shows `build()` in the parent whenever `content` has changed, and keeps the focus. */
export function refiller(parent) {
  let shown;
  return (content, build) => {
    if (shown === (shown = JSON.stringify([content]))) return;
    const focus = parent.contains(document.activeElement) && document.activeElement.dataset.focus;
    show(parent, build());
    if (focus) [...parent.querySelectorAll("[data-focus]")].find((one) => one.dataset.focus === focus)?.focus();
  };
}

/** Writing the same text again would still cost a layout. */
export function setText(element, text) {
  if (element.textContent !== String(text)) element.textContent = text;
}

export const icon = (name) =>
  svg("svg.icon", { "aria-hidden": true }, svg("use", { href: `static/icons.svg#${name}` }));

export const cssColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);

/** The canvas's context, cleared, at the screen's resolution, and measured in CSS pixels. */
export function freshContext(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  const size = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}
