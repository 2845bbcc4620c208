// The panel of the chosen file.

/** A file's findings stand above its importers, so few are shown at first. */
const FIRST_FINDINGS = 3;

/** @type {(file: number) => Child} */
const purposeTag = (file) => !isShipped(file) && tag(data.purposes[file]);

/** @type {(path: string) => Child[]} */
const troubleTags = (path) => {
  const cycle = data.cycles?.cycles.find(({ files }) => files.includes(path));
  const unused = data.unused?.files.find((file) => file.path === path);
  return [
    cycle && tag(`in a cycle of ${count(cycle.files.length, "file")}`, "error"),
    unused && tag(USES[unused.used_by], "warning"),
  ];
};

/** @type {(importer: [file: number, edges: Edge[]]) => Child[]} */
const importerRow = ([file, edges]) => {
  const [[line, , remark], ...others] = edges;
  return [
    fileLink(data.paths[file], line),
    others.length > 0 && element("span", "dim", ` and line ${others.map(([other]) => other).join(", ")}`),
    others.every(([, , other]) => other === remark) && tag(remark),
    purposeTag(file),
  ];
};

/**
 * Shipped code comes first.
 * @type {(file: number) => HTMLElement}
 */
const importerList = (file) => {
  const users = [...importers[file]].sort(([left], [right]) => Number(isShipped(right)) - Number(isShipped(left)));
  return titledList("above", count(users.length, "importer"), users, importerRow);
};

/** @type {(edge: Edge) => Child[]} */
const importRow = ([line, target, remark]) => [
  typeof target === "number" ? fileLink(data.paths[target]) : element("code", "", target),
  element("span", "dim line", ` line ${line}`),
  tag(remark, remark === "unresolved" ? "warning" : "dim"),
];

/**
 * An import of a folder has a row for each member, and counts once.
 * @type {(edges: Edge[]) => HTMLElement}
 */
const importList = (edges) => {
  /** @type {(edge: Edge) => string} */
  const statement = ([line, target]) =>
    `${line} ${typeof target === "number" ? data.paths[target].replace(/[^/]*$/, "") : target}`;
  const total = new Set(edges.map(statement)).size;
  const title = `${count(total, "import")}${total < edges.length ? ", each folder as its files" : ""}`;
  return titledList("below", title, edges, importRow);
};

/** @type {(item: UnusedExport) => Child[]} */
const ownExportRow = ({ name, line, used_by: user }) => [
  element("code", "", name),
  element("span", "dim line", ` line ${line}`),
  tag(USES[user]),
];

/** @type {(file: number) => Child[]} */
const fileDetails = (file) => {
  const path = data.paths[file];
  const findings = data.check.findings.filter((finding) => finding.path === path);
  const unused = data.unused?.exports.filter((item) => item.path === path) ?? [];
  return [
    element("h3", "path", path),
    note(`In the ${groupNoun} `, groupLink(data.group_of[file]), purposeTag(file), ...troubleTags(path)),
    ownersLine([file]),
    findings.length > 0 && titledList("rows", count(findings.length, "finding"), findings, findingRow, FIRST_FINDINGS),
    importerList(file),
    importList(data.imports[file] ?? []),
    unused.length > 0 && titledList("", count(unused.length, "unused export"), unused, ownExportRow),
  ];
};

/** @type {() => Child[]} */
const filePanel = () => {
  const path = chosen("file");
  const file = fileNumbers.get(path);
  if (file !== undefined) return fileDetails(file);
  if (!path) return [note("Choose a file to see its importers and imports.")];
  const name = path.slice(path.lastIndexOf("/") + 1);
  return [
    element("h3", "path", path),
    element("p", "warning", "This report has no such file. It may have moved, or be neither source nor imported."),
    filesLink({ search: name }, `Search for ${name}`),
  ];
};
