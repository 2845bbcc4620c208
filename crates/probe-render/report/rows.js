// The links and rows that several sections show.

/** Up to this many are shown without a click. */
const FEW_BLIND_SPOTS = 3;

/** @type {Record<UsedBy, string>} */
const USES = { nothing: "unused", own_file: "only its own file uses it", tests: "only tests use it" };

/** @type {(path: string, line?: number) => HTMLElement} */
const fileLink = (path, line) => {
  const text = line ? `${path}:${line}` : path;
  return fileNumbers.has(path) ? linkTo({ file: path, at: "file" }, "path", text) : element("span", "path", text);
};

/**
 * Lists the files that pass one filter, and clears the others.
 * @type {(filter: Changes, text: string) => HTMLElement}
 */
const filesLink = (filter, text) =>
  linkTo({ search: "", in: "", owner: "", file: "", ...filter, at: "files" }, "", text);

/** @type {(group: number, classes?: string) => HTMLElement} */
const groupLink = (group, classes = "path") =>
  linkTo({ package: groupKeys[group], at: "package" }, classes, groupLabels[group]);

/** @type {(files: number[]) => Child} */
const ownersLine = (files) => {
  const links = tally(files.flatMap(ownersOf)).map(([owner]) => filesLink({ owner }, owner));
  return hasOwners && note("Owned by ", ...links.flatMap((link, position) => [position > 0 && ", ", link]));
};

/** @type {(finding: Finding) => Child[]} */
const findingRow = (finding) => [
  fileLink(finding.path, finding.line),
  tag(`${finding.severity}: ${finding.rule}`, finding.severity),
  element("div", "", finding.message),
];

/** @type {(diagnostic: Diagnostic) => Child[]} */
const diagnosticRow = ({ path, line, message }) => [path && fileLink(path, line), ` ${message}`];

/** @type {(answer: Answer) => Child} */
const blindSpots = ({ unseen, unseen_total: total }) => {
  const rest = total > unseen.length && note(`And ${(total - unseen.length).toLocaleString("en")} more.`);
  const summary = element("summary", "", count(total, "blind spot"));
  const details = element("details", "", summary, pagedList(unseen, diagnosticRow), rest);
  details.open = total <= FEW_BLIND_SPOTS && data.check.failures.length === 0;
  return total > 0 && details;
};

/** @type {() => Child} */
const failureCaveat = () =>
  data.check.failures.length > 0 && element("p", "error", "A probe did not finish, so there may be more.");

/** @type {(subject: string) => HTMLElement} */
const notKnown = (subject) => element("p", "error", `A probe did not finish, so ${subject} not known.`);
