// Makes Mocha report how each test file fared.
"use strict";

const report = require("./report.cjs");

/** @param {any} suite */
function reportSuite(suite) {
  const hooks = ["_beforeAll", "_beforeEach", "_afterEach", "_afterAll"].flatMap((kind) => suite[kind] ?? []);
  for (const { file, state, duration } of [...suite.tests, ...hooks.filter((hook) => hook.state === "failed")]) {
    if (file) report({ test: file, outcome: ["failed", "passed"].includes(state) ? state : "skipped", seconds: (duration ?? 0) / 1000 });
  }
  if (suite.file) report({ test: suite.file, outcome: "skipped" });
  suite.suites.forEach(reportSuite);
}

exports.mochaHooks = {
  /** @this {any} */
  afterAll() {
    reportSuite(this.test.parent);
  },
};
