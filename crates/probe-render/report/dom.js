// Small builders. Strings only ever become text nodes, so nothing from the repository is read as markup.

const PAGE_SIZE = 100;
const SHORT_PAGE = 10;

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(text: string) => string} */
const visible = (text) =>
  text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (letter) => `\\u{${letter.charCodeAt(0).toString(16)}}`);

/**
 * Sets attributes of a node, and replaces its children.
 * @type {<T extends Element>(node: T, attributes: Attributes, children: Child[]) => T}
 */
const fill = (node, attributes, children) => {
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, String(value)));
  node.replaceChildren();
  children.forEach((child) => child && node.append(typeof child === "string" ? visible(child) : child));
  return node;
};

/**
 * @type {<K extends keyof HTMLElementTagNameMap>(tag: K, classes: string, ...children: Child[]) =>
 *   HTMLElementTagNameMap[K]}
 */
const element = (tag, classes, ...children) =>
  fill(document.createElement(tag), classes ? { class: classes } : {}, children);

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => SVGElement} */
const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(number: number, noun: string) => string} */
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @type {(text: string, classes?: string) => Child} */
const tag = (text, classes = "dim") => text && element("span", `tag ${classes}`, text);

/** @type {(...children: Child[]) => HTMLElement} */
const note = (...children) => element("p", "dim", ...children);

/** @type {(node: HTMLElement) => void} */
const moveFocus = (node) => {
  if (node.tabIndex < 0) node.tabIndex = -1;
  node.focus({ preventScroll: true });
};

/**
 * A list that builds its rows a page at a time. The first page has `size` rows.
 * @type {<T>(items: T[], row: (item: T) => Child[], size?: number) => HTMLElement}
 */
const pagedList = (items, row, size = PAGE_SIZE) => {
  const list = element("ul", "");
  /** @type {(start: number, end: number) => HTMLElement[]} */
  const addPage = (start, end) => {
    const rows = items.slice(start, end).map((item) => element("li", "", ...row(item)));
    list.append(...rows);
    if (end < items.length) {
      const left = (items.length - end).toLocaleString("en");
      const more = element("li", "", element("button", "", `Show more (${left} left)`));
      more.addEventListener("click", () => {
        more.remove();
        moveFocus(addPage(end, end + PAGE_SIZE)[0]);
      });
      list.append(more);
    }
    return rows;
  };
  addPage(0, size);
  return list;
};

/**
 * A heading and the start of its list.
 * @type {<T>(classes: string, title: string, items: T[], row: (item: T) => Child[], size?: number) => HTMLElement}
 */
const titledList = (classes, title, items, row, size = SHORT_PAGE) =>
  element("div", classes, element("h4", "", title), pagedList(items, row, size));
