// The native SCIP indexer: `node main.mjs TSC FOLDER NUMBER`.
//
// probe starts one such process for each core, all with the plan in FOLDER. Each goes through its own
// queue, claims the files that no other has, and appends one line of JSON for each to its output.

import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { Indexer } from "./indexer.mjs";
import { settleLoops } from "./loops.mjs";
import { stopAtRepository } from "./packages.mjs";
import { OptionsError, Program } from "./program.mjs";
import { Trees } from "./trees.mjs";
import { client } from "./typescript.mjs";

/** @import { Plan, Queue } from "./types.d.ts" */

const [folder, process_] = process.argv.slice(3);
/** @type {Plan} */
const plan = JSON.parse(readFileSync(join(folder, "plan.json"), "utf8"));
/** @type {Queue} */
const queue = JSON.parse(readFileSync(join(folder, `queue-${process_}.json`), "utf8"));
const output = openSync(join(folder, `output-${process_}.jsonl`), "w");
const trees = new Trees(plan);

/** @type {{ project: number, indexer: Indexer } | undefined} */
let current;

/** @param {object} line */
function report(line) {
  writeFileSync(output, `${JSON.stringify(line)}\n`);
}

/**
 * Of several processes that create one file, exactly one succeeds.
 * @param {number} task
 */
function claim(task) {
  try {
    closeSync(openSync(join(folder, `claim-${process_.split("-")[0]}-${task}`), "wx"));
    return true;
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code === "EEXIST") return false;
    throw error;
  }
}

/** @param {number} project */
function indexerFor(project) {
  if (current?.project !== project) {
    // The new program comes first, so that it can share the files that the old one parsed.
    const indexer = new Indexer(new Program(plan, plan.projects[project]), trees);
    current?.indexer.program.release();
    current = { project, indexer };
    settleLoops(indexer.program, trees, plan.projects[project].loops);
  }
  return current.indexer;
}

stopAtRepository(plan);
client.apiRequest("initialize", null);
for (const [task, project, file] of queue) {
  if (!claim(task)) continue;
  report({ started: task });
  try {
    const document = indexerFor(project).index(file);
    report({ finished: [task, document] });
    // After an error the checker may be in any state, and the next file gets a new one.
    if (current && document.faults.length > 0) current.project = -1;
  } catch (error) {
    if (!(error instanceof OptionsError)) throw error;
    report({ rejected: [task, error.message] });
  }
}
client.close();
