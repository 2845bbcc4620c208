// Adds one result to the report of this thread.
"use strict";

const { appendFileSync } = require("node:fs");
const { join } = require("node:path");
const { threadId } = require("node:worker_threads");

const REPORT = join(process.env.PROBE_TEST_REPORTS ?? "", `${process.pid}-${threadId}.jsonl`);

module.exports = (/** @type {object} */ result) => appendFileSync(REPORT, `${JSON.stringify(result)}\n`);
