// Uses the reports that tests/e2e/report.rs writes, in a headless browser: node report.js CHROMIUM FOLDER
import "./report/graph.js";
import "./report/files.js";
import "./report/trust.js";
