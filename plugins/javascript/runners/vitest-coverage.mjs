// A coverage provider for Vitest that only records. It imports nothing, since a browser may load it too.

/** @returns {typeof import("./recorder.cjs") | undefined} */
function recorder() {
  const file = globalThis.process?.env?.PROBE_TEST_RECORDER;
  return file ? globalThis.process.getBuiltinModule?.("node:module").createRequire(file)(file) : undefined;
}

const ignore = () => undefined;

export default {
  startCoverage: () => recorder()?.install(),
  takeCoverage() {
    const test = /** @type {any} */ (globalThis).__vitest_worker__?.filepath;
    // Without isolation, one worker keeps its modules for the next file.
    if (test) recorder()?.finish(test, false);
    return {};
  },
  stopCoverage: ignore,
  getProvider() {
    /** @type {unknown} */
    let options;
    return {
      name: "probe",
      initialize: (/** @type {any} */ vitest) => void (options = vitest.config.coverage),
      resolveOptions: () => options,
      clean: ignore,
      onAfterSuiteRun: ignore,
      generateCoverage: ignore,
      reportCoverage: ignore,
    };
  },
};
