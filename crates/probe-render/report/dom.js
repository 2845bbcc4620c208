// Small builders. Strings only ever become text nodes, so nothing from the repository is read as markup.

const PAGE_SIZE = 100;

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Overview} */
const data = JSON.parse(byId("data").textContent ?? "");

/** @type {(text: string) => string} */
const visible = (text) =>
  text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (letter) => `\\u{${letter.charCodeAt(0).toString(16)}}`);

/** @type {<T extends Element>(node: T, attributes: Record<string, string | number>, children: Child[]) => T} */
const fill = (node, attributes, children) => {
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, String(value)));
  children.forEach((child) => child && node.append(typeof child === "string" ? visible(child) : child));
  return node;
};

/** @type {<K extends keyof HTMLElementTagNameMap>(tag: K, classes: string, ...children: Child[]) => HTMLElementTagNameMap[K]} */
const element = (tag, classes, ...children) =>
  fill(document.createElement(tag), classes ? { class: classes } : {}, children);

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: Child[]) => SVGElement} */
const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(number: number, noun: string) => string} */
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @type {(text: string, classes?: string) => Child} */
const tag = (text, classes = "dim") => text && element("span", `tag ${classes}`, text);

/** @type {(label: string) => HTMLInputElement} */
const searchBox = (label) => fill(element("input", ""), { type: "search", placeholder: label, "aria-label": label }, []);

/** @type {(search: string) => (text: string) => boolean} */
const matcher = (search) => {
  const words = search.toLowerCase().split(/\s+/);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
};

/**
 * A list that builds its rows a page at a time.
 * @type {<T>(items: T[], row: (item: T) => Child[], classes?: string) => HTMLElement}
 */
const pagedList = (items, row, classes = "") => {
  const list = element("ul", classes);
  /** @type {(start: number) => void} */
  const addPage = (start) => {
    list.append(...items.slice(start, start + PAGE_SIZE).map((item) => element("li", "", ...row(item))));
    const left = items.length - start - PAGE_SIZE;
    if (left > 0) {
      const more = element("li", "", element("button", "", `Show more (${left.toLocaleString("en")} left)`));
      more.addEventListener("click", () => {
        more.remove();
        addPage(start + PAGE_SIZE);
      });
      list.append(more);
    }
  };
  addPage(0);
  return list;
};

const numbers = new Map(data.paths.map((path, number) => [path, number]));

/** @type {(path: string, line?: number) => HTMLElement} */
const fileLink = (path, line) => {
  const text = line ? `${path}:${line}` : path;
  const href = `#file=${encodeURIComponent(path)}`;
  return numbers.has(path) ? fill(element("a", "path", text), { href }, []) : element("span", "path", text);
};

/** @type {(finding: Finding) => Child[]} */
const findingRow = (finding) => [
  fileLink(finding.path, finding.line),
  tag(`${finding.severity}: ${finding.rule}`, finding.severity),
  element("div", "", finding.message),
];
