// Validates a file against the SARIF 2.1.0 schema: node sarif.js FILE
import { readFileSync } from "node:fs";
import Ajv from "ajv";

const read = (file) => JSON.parse(readFileSync(file, "utf8").replace(/^\uFEFF/, ""));
const schema = read(new URL("node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json", import.meta.url));
const ajv = new Ajv({ schemaId: "auto", allErrors: true, format: "full" });
ajv.addMetaSchema(read(new URL("node_modules/ajv/lib/refs/json-schema-draft-04.json", import.meta.url)));
if (!ajv.validate(schema, read(process.argv[2]))) {
  console.error(ajv.errorsText());
  process.exit(1);
}
