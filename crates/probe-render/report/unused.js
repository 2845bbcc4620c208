// The files and exports that the product does not use.

/** @type {(file: UnusedFile) => Child[]} */
const unusedFileRow = (file) => [fileLink(file.path), tag(USES[file.used_by])];

/** @type {(item: UnusedExport) => Child[]} */
const unusedExportRow = ({ name, path, line, used_by: user }) => [
  element("code", "", name),
  " in ",
  fileLink(path, line),
  tag(USES[user]),
];

/** @type {(files: UnusedFile[], exports: UnusedExport[]) => HTMLElement[]} */
const unusedLists = (files, exports) => {
  const matches = matcher(chosen("unused"));
  /** @type {(item: UnusedFile & { name?: string }) => boolean} */
  const isFound = ({ path, name = "", used_by: user }) => passes("used_by", user) && matches(`${path} ${name}`);
  const found = { files: files.filter(isFound), exports: exports.filter(isFound) };
  return [
    titledList("", count(found.files.length, "file"), found.files, unusedFileRow),
    titledList("", count(found.exports.length, "export"), found.exports, unusedExportRow),
  ];
};

/** @type {() => Child[]} */
const unusedSection = () => {
  if (!data.unused) return [notKnown("what is unused is")];
  const { files, exports, confidence } = data.unused;
  const trust = `Confidence is ${confidence}.`;
  if (files.length + exports.length === 0) return [note(`No unused code was found. ${trust}`), blindSpots(data.unused)];

  const results = element("div", "columns");
  watch(["unused", "used_by"], () => fill(results, {}, unusedLists(files, exports)));
  const filters = [searchBox("unused", "Search unused code"), menu("used_by", "Every kind", Object.entries(USES))];
  return [
    note(`The files that no entry point reaches, and the exports that shipped code does not import. ${trust}`),
    element("div", "controls", ...filters),
    results,
    blindSpots(data.unused),
  ];
};
