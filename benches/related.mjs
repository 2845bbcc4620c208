// Prints the test files that `vitest related FILE` would run: node related.mjs FILE [PROJECT]...
import { createVitest } from "vitest/node";

const [file, ...project] = process.argv.slice(2);
const vitest = await createVitest("test", { watch: false, related: [file], project, coverage: { enabled: false } });
const specifications = await vitest.getRelevantTestSpecifications();
console.log(JSON.stringify(specifications.map((specification) => specification.moduleId)));
await vitest.close();
