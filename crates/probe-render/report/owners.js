// Who owns how many of the report's files.

/** @type {(entry: [owner: string, files: number]) => Child[]} */
const ownerRow = ([owner, files]) => [
  element("code", owner === NOBODY ? "warning" : "", owner),
  " owns ",
  filesLink({ owner }, count(files, "file")),
];

/** @type {() => Child[]} */
const ownersSection = () => [
  !hasOwners && data.owner_notes.length === 0 && note("No owner is known for any file of this report."),
  hasOwners && pagedList(tally(allFiles.flatMap(ownersOf)), ownerRow, SHORT_PAGE),
  element("div", "dim", pagedList(data.owner_notes, diagnosticRow, SHORT_PAGE)),
];
