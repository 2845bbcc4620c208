// Form controls, each of which shows and sets one key of the address.

/** @type {<T extends HTMLInputElement | HTMLSelectElement>(control: T, key: Key) => T} */
const bound = (control, key) => {
  control.name = key;
  control.addEventListener("input", () => amend(control, { [key]: control.value }));
  watch([key], () => {
    if (control.value !== chosen(key)) control.value = chosen(key);
  });
  return control;
};

/** @type {(key: Key, label: string) => HTMLElement} */
const searchBox = (key, label) =>
  bound(fill(element("input", ""), { type: "search", placeholder: label, "aria-label": label }, []), key);

/**
 * A menu whose first choice is no filter. A value that only the address has is added, so that it can be seen.
 * @type {(key: Key, label: string, choices: Choice[]) => HTMLElement}
 */
const menu = (key, label, choices) => {
  const options = [["", label], ...choices].map(([value, text]) => new Option(visible(text), value));
  const select = fill(element("select", ""), { "aria-label": label }, options);
  watch([key], () => {
    const isOffered = [...select.options].some((option) => option.value === chosen(key));
    if (!isOffered) select.append(new Option(`${visible(chosen(key))} (not in this report)`, chosen(key)));
  });
  return bound(select, key);
};

/** @type {(key: Key, value: string) => boolean} */
const passes = (key, value) => ["", value].includes(chosen(key));

/** @type {(key: Key) => string[]} */
const chosenWords = (key) => chosen(key).split(",").filter(Boolean);

/**
 * A checkbox that puts its word into the key's list.
 * @type {(key: Key, word: string, ...label: Child[]) => HTMLElement}
 */
const checkbox = (key, word, ...label) => {
  const box = fill(element("input", ""), { type: "checkbox", name: key, value: word }, []);
  box.addEventListener("input", () => {
    const others = chosenWords(key).filter((other) => other !== word);
    amend(box, { [key]: (box.checked ? [...others, word] : others).join(",") });
  });
  watch([key], () => (box.checked = chosenWords(key).includes(word)));
  return element("label", "", box, ...label);
};
