// The only way in which elements are made. A string always becomes a text node, never markup.

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {Child[]} children @returns {E}
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(
    typeof attributes === 'string' ? { class: attributes || null } : attributes,
  )) {
    if (typeof value === 'function') element.addEventListener(name.slice('on'.length), value);
    else if (value !== false && value !== null && value !== undefined)
      element.setAttribute(name, value === true ? '' : String(value));
  }
  fill(element, children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {...Child} children @returns {HTMLElementTagNameMap[Tag]}
 */
export const el = (tag, attributes = '', ...children) => furnish(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Attributes} attributes @param {...Child} children @returns {SVGElement} */
export const svg = (tag, attributes, ...children) =>
  furnish(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** Replaces an element's children. @param {Element} parent @param {...Child} children */
export function fill(parent, ...children) {
  parent.replaceChildren();
  add(parent, children);
}

/** @param {Element} parent @param {Child} child */
export function add(parent, child) {
  if (Array.isArray(child)) child.forEach((one) => add(parent, one));
  else if (child || child === 0) parent.append(child instanceof Node ? child : String(child));
}

/** One outline on a grid of 24 for each. */
const ICONS = {
  alert: 'M12 4 3 20h18zM12 10v5M12 17.5v.01',
  check: 'm5 13 4.5 4.5L19 7',
  close: 'M6 6l12 12M18 6 6 18',
  info: 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 11v5M12 8v.01',
  source: 'M7 3h7l4 4v14H7zM14 3v4h4M10 12h5M10 16h5',
};

/** @param {keyof typeof ICONS} name @returns {SVGElement} */
export const icon = (name) =>
  svg('svg', { class: 'icon', viewBox: '0 0 24 24', 'aria-hidden': 'true' }, svg('path', { d: ICONS[name] }));

export const LOGO = new URL('../icon.svg', import.meta.url).href;
