// Stands in for gitleaks 8: `dir .` with a JSON report. A secret is a word that starts with "leak-".
import { appendFileSync, existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';

const [log, command, ...options] = process.argv.slice(2);
if (command === 'version') {
  console.log('8.30.0');
  process.exit(0);
}
const entries = readdirSync('.', { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
const files = entries.map((entry) => `${entry.parentPath}/${entry.name}`.replace(/^\.\//, '')).sort();
appendFileSync(log, `${files.join(' ')}\n`);
const ignored = existsSync('.gitleaksignore') ? readFileSync('.gitleaksignore', 'utf8').split('\n') : [];
const findings = files.flatMap((File) =>
  readFileSync(File, 'utf8').split('\n').flatMap((line, index) =>
    [...line.matchAll(/leak-[\w-]+/g)].map(([Secret]) => ({
      RuleID: 'planted', Description: 'A planted key', File, StartLine: index + 1, EndLine: index + 1, Match: line, Secret,
    }))));
const reported = findings.filter(({ File, RuleID, StartLine }) => !ignored.includes(`${File}:${RuleID}:${StartLine}`));
writeFileSync(options[options.indexOf('--report-path') + 1], JSON.stringify(reported));
