// Stands in for gitleaks 8.30: `dir .` with a JSON report. A secret is a word that starts with "leak-".
// It skips files as the real one does, for a few of each kind, and logs as much.
import { appendFileSync, existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';

const [log, command, ...options] = process.argv.slice(2);
if (command === 'version') {
  console.log('8.30.0');
  process.exit(0);
}
const entries = readdirSync('.', { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
const files = entries.map((entry) => `${entry.parentPath}/${entry.name}`.replace(/^\.\//, '')).sort();
appendFileSync(log, `${files.join(' ')}\n`);

/** @param {string} file */
function isRead(file) {
  if (/bootstrap\.js$|\.svg$|^allowed\//.test(file)) {
    console.error(`9:00AM DBG skipping file: global allowlist path=${JSON.stringify(file)}`);
    return false;
  }
  const text = readFileSync(file, 'utf8');
  if (text.startsWith('MZ')) {
    console.error(`9:00AM DBG skipping binary file mime_type=application/x-msdownload path=${file}`);
    return false;
  }
  // These it skips without a word. The last two stand for causes that probe does not know.
  return !/\.(br|tar)[^/]*$/.test(file) && !text.startsWith('skip me') && !text.includes('never read me');
}

const read = files.filter(isRead);
console.error(`9:00AM INF scanned ~${read.reduce((sum, file) => sum + readFileSync(file).length, 0)} bytes in 1ms`);
const ignored = existsSync('.gitleaksignore') ? readFileSync('.gitleaksignore', 'utf8').split('\n') : [];
const findings = read.flatMap((File) =>
  readFileSync(File, 'utf8').split('\n').flatMap((line, index) =>
    [...line.matchAll(/leak-[\w-]+/g)].map(([Secret]) => ({
      RuleID: 'planted', Description: 'A planted key', File, StartLine: index + 1, EndLine: index + 1, Match: line, Secret,
    }))));
const reported = findings.filter(({ File, RuleID, StartLine }) => !ignored.includes(`${File}:${RuleID}:${StartLine}`));
writeFileSync(options[options.indexOf('--report-path') + 1], JSON.stringify(reported));
