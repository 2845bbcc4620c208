// The embedded data, and the look-ups into it. A file or a group is known by its position.

/** @type {Overview} */
const data = JSON.parse(byId("data").textContent ?? "");

/** Stands for the owner of the files that have none. A real owner has an `@`. */
const NOBODY = "nobody";

const allFiles = [...data.paths.keys()];
const allGroups = [...data.groups.keys()];
const fileNumbers = new Map(data.paths.map((path, file) => [path, file]));
const groupNoun = data.groups.some((group) => group.kind === "package") ? "package" : "folder";

/** What the address calls each group: its folder, and its name too where packages share a folder. */
const groupKeys = data.groups.map(({ id, label }, group) =>
  data.groups.findIndex((other) => other.id === id) === group ? id : `${id}:${label}`,
);

/** What the page calls each group: its name, and its folder too where packages share a name. */
const groupLabels = data.groups.map(({ id, label }) =>
  data.groups.some((other) => other.label === label && other.id !== id) ? `${label} (${id})` : label,
);

/**
 * For each file, the files that import it, with those edges.
 * @type {Map<number, Edge[]>[]}
 */
const importers = data.paths.map(() => new Map());
data.imports.forEach((edges, file) => {
  for (const edge of edges) {
    const users = typeof edge[1] === "number" && importers[edge[1]];
    if (users) users.set(file, [...(users.get(file) ?? []), edge]);
  }
});

/** @type {(file: number) => boolean} */
const isShipped = (file) => data.purposes[file] === "shipped";

/** @type {(file: number) => string[]} */
const ownersOf = (file) => {
  const owners = data.owner_lists[data.owners_of[file]];
  return owners.length > 0 ? owners : [NOBODY];
};

const hasOwners = data.owner_lists.length > 1;

/** @type {(group: number) => number[]} */
const filesOf = (group) => allFiles.filter((file) => data.group_of[file] === group);

/**
 * How often each value occurs, the most frequent first.
 * @type {<T>(values: T[]) => [value: T, times: number][]}
 */
const tally = (values) => {
  const times = new Map();
  values.forEach((value) => times.set(value, (times.get(value) ?? 0) + 1));
  return [...times].sort((left, right) => right[1] - left[1]);
};

/**
 * Tests whether a text holds every word of a search, in any case.
 * @type {(search: string) => (text: string) => boolean}
 */
const matcher = (search) => {
  const words = search.toLowerCase().split(/\s+/);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
};
