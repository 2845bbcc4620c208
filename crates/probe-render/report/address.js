// The address holds all that is chosen or typed, so a reload, the history and a copied link all work.
// Its key `at` names the element that is brought into view and takes the focus.

/** @type {() => URLSearchParams} */
const readAddress = () => new URLSearchParams(location.hash.slice(1));

let address = readAddress();

/** @type {(() => void)[]} */
const watchers = [];

/**
 * The links that were followed, by the state of the history entry that each one left.
 * @type {Map<number, HTMLElement>}
 */
const departures = new Map();

/** @type {(key: Key) => string} */
const chosen = (key) => address.get(key) ?? "";

/**
 * Calls `show` now, and whenever one of the keys changes.
 * @type {(keys: Key[], show: () => void) => void}
 */
const watch = (keys, show) => {
  let shown = "";
  const update = () => {
    const values = JSON.stringify(keys.map(chosen));
    if (values !== shown) show();
    shown = values;
  };
  watchers.push(update);
  update();
};

/** @type {(changes: Changes, start: URLSearchParams) => string} */
const hashWith = (changes, start) => {
  const entries = Object.entries({ ...Object.fromEntries(start), ...changes }).filter(([, value]) => value);
  return `#${String(new URLSearchParams(entries)).replaceAll("%2F", "/").replaceAll("%2C", ",")}`;
};

const showAddress = () => {
  address = readAddress();
  watchers.forEach((update) => update());
};

/**
 * The section or panel that the address points at. Without `at`, it is what shows the address's first key.
 * @type {() => Element | null | undefined}
 */
const destination = () => {
  const [key = ""] = address.keys();
  return document.getElementById(chosen("at") || key) ?? document.getElementsByName(key)[0]?.closest("section");
};

const revealDestination = () => {
  const target = destination();
  const heading = target?.querySelector("h2, h3");
  if (!target || !(heading instanceof HTMLElement)) return;
  const isPanel = target.matches(".panel");
  if (isPanel) target.parentElement?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  target.scrollIntoView({ block: isPanel ? "nearest" : "start" });
  heading.scrollIntoView({ block: "nearest" });
  moveFocus(heading);
};

/**
 * Records what a control was set to, without a new entry in the history.
 * @type {(control: HTMLElement, changes: Changes) => void}
 */
const amend = (control, changes) => {
  const [section, target] = [control.closest("section"), destination()];
  const at = target && section?.contains(target) ? target.id : section?.id;
  history.replaceState(null, "", hashWith({ ...changes, at }, address));
  showAddress();
};

/** @type {(link: HTMLElement, changes: Changes) => void} */
const follow = (link, changes) => {
  const hash = hashWith(changes, address);
  if (hash !== location.hash) {
    const stamp = Date.now();
    departures.set(stamp, link);
    history.replaceState(stamp, "");
    history.pushState(null, "", hash);
  }
  showAddress();
  revealDestination();
};

/**
 * A link that changes some keys and keeps the rest. In a new tab it opens with those keys alone.
 * @type {(changes: Changes, classes: string, ...children: Child[]) => HTMLElement}
 */
const linkTo = (changes, classes, ...children) => {
  const link = element("a", classes, ...children);
  link.href = hashWith(changes, new URLSearchParams());
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    follow(link, changes);
  });
  return link;
};

/** Going back returns to the link that was followed, if that is still on the page. */
const followHistory = () => {
  showAddress();
  const link = departures.get(history.state);
  if (!link?.isConnected || link.closest("nav")) return revealDestination();
  link.scrollIntoView({ block: "center" });
  moveFocus(link);
};
