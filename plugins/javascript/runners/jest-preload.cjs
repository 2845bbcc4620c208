// Records each test file of Jest, in whichever process runs it. Jest has no public hook before the setup files.
"use strict";

const Module = /** @type {any} */ (require("node:module"));

const load = Module._load;
let isInstalled = false;

/**
 * @param {string} request
 * @param {unknown[]} rest
 * @returns {unknown}
 */
Module._load = function (request, ...rest) {
  if (request !== "jest-runtime" || isInstalled) return load.call(this, request, ...rest);
  isInstalled = true;
  const recorder = require("./recorder.cjs");
  recorder.install();
  const exported = load.call(this, request, ...rest);
  const { prototype } = exported.default ?? exported;
  const { teardown } = prototype;
  /** @param {unknown[]} values */
  prototype.teardown = function (...values) {
    recorder.finish(this._testPath ?? this.testPath ?? "?", true);
    return teardown.apply(this, values);
  };
  return exported;
};
