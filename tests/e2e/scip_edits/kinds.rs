//! Small programs with one edit each. Many share a repository, so that one run tries them all.

use std::collections::BTreeMap;

use probe_testkit::Repo;

use crate::support::Sandbox;

const TSCONFIG: &str = r#"{ "compilerOptions": { "lib": ["es2020"], "strict": true, "allowJs": true } }"#;

const SHAPES: &str = "export interface P { v: 1 } export interface Q { v: 2 }
export declare const p: P, q: Q, either: P | Q, flag: boolean;
export declare function assertP(given: unknown): asserts given is P;
export declare function assertQ(given: unknown): asserts given is Q;
export declare function fail(): never;
export declare function log(...all: unknown[]): void;
export declare function lazy<T>(make: () => T): { get: T };";

const IMPORT_SHAPES: &str = "import { P, Q, p, q, either, flag, assertP, assertQ, fail, log, lazy } from './shapes';";

/// Uses `a` in every way that shows its type or where its members come from.
const USE: &str = "import { a } from 'BEFORE';
export const whole = a, member = a.v, inner = a.v.v, called = a().v, built = new a().v, ran = new a().run();
export const deep = a.get.w.get, looped = a().get.w.get;";

/// JSX needs this for a type.
const JSX: &str = "declare namespace JSX { interface Element { v: 3 } }";

/// The text of a file that does not exist.
const ABSENT: &str = "ABSENT";

#[derive(Clone)]
pub(super) struct Kind {
    pub(super) name: String,
    /// By path. One has `«one¦another»`, the forms between which the edit goes.
    files: BTreeMap<String, String>,
    /// Whether it is a project of its own. The others declare no globals.
    pub(super) is_alone: bool,
}

impl Kind {
    /// An edit to a declaration, which reaches its user by each of `routes` in turn.
    pub(super) fn of_declaration(declaration: &str, routes: &[&str]) -> Self {
        let (extension, code) = split_extension(declaration);
        let mut files =
            BTreeMap::from([(format!("lib{extension}"), format!("{IMPORT_SHAPES}\n{}", code.replace('⏎', "\n")))]);
        let mut before = "./lib".to_owned();
        for (number, route) in routes.iter().enumerate() {
            let (extension, code) = split_extension(route);
            files.insert(format!("route{number}{extension}"), code.replace("BEFORE", &before));
            before = format!("./route{number}");
        }
        // Files are indexed in the order of their names, so one user comes first and one last.
        for user in ["first.ts", "use.ts"] {
            files.insert(user.to_owned(), USE.replace("BEFORE", &before));
        }
        Self { name: [&[declaration], routes].concat().join("\n    by "), files, is_alone: false }
    }

    pub(super) fn projects() -> Vec<Self> {
        let mut kinds = Vec::new();
        for section in include_str!("projects.txt").split("\n=== ").skip(1) {
            let mut parts = section.split("\n-- ");
            let name = parts.next().unwrap().to_owned();
            let mut files = BTreeMap::from([("tsconfig.json".to_owned(), TSCONFIG.to_owned())]);
            for part in parts {
                let (path, text) = part.split_once('\n').unwrap();
                files.insert(path.to_owned(), text.trim_end().to_owned());
            }
            kinds.push(Self { name, files, is_alone: true });
        }
        kinds
    }

    pub(super) fn has_packages(&self) -> bool {
        self.files.keys().any(|path| path.starts_with("node_modules/"))
    }

    pub(super) fn is_edited(&self, file: &str) -> bool {
        self.files.get(file).is_some_and(|text| text.contains('«'))
    }

    fn folder(&self, number: usize) -> String {
        format!("{}/{number}/", if self.is_alone { "alone" } else { "shared" })
    }

    /// Writes its files with the edit in one `form`. The file that `commented` picks gets a new comment.
    pub(super) fn write(&self, repo: &Sandbox, number: usize, form: usize, commented: Option<usize>) {
        let folder = self.folder(number);
        let is_own_script = |path: &&String| !path.ends_with(".json") && !path.starts_with("node_modules/");
        let scripts: Vec<&String> = self.files.keys().filter(is_own_script).collect();
        repo.write(&format!("{folder}shapes.ts"), SHAPES);
        for (path, template) in &self.files {
            let mut text = in_form(template, form);
            let full_path = format!("{folder}{path}");
            if text == ABSENT {
                let _ = std::fs::remove_file(repo.root.join(full_path));
                continue;
            }
            if let Some(choice) = commented
                && scripts[scripts.len() - 1 - choice % scripts.len()] == path
            {
                text.push_str(&format!("\n// {choice}"));
            }
            repo.write(&full_path, text);
        }
    }
}

pub(super) fn declarations() -> Vec<&'static str> {
    entries(include_str!("declarations.txt"))
}

pub(super) fn routes() -> Vec<&'static str> {
    entries(include_str!("routes.txt"))
}

/// The kind that a file belongs to, and the file's path there.
pub(super) fn owner<'a, 'p>(kinds: &'a [Kind], path: &'p str) -> (&'a Kind, &'p str) {
    let [_, number, file] = path.splitn(3, '/').collect::<Vec<_>>()[..] else { panic!("{path} is of no kind") };
    (&kinds[number.parse::<usize>().unwrap()], file)
}

/// What the kinds need around them.
pub(super) fn prepare(repo: &Sandbox) {
    let files = Repo::new().file(".gitignore", "node_modules\ngenerated\n");
    files.file("shared/tsconfig.json", TSCONFIG).file("shared/jsx.d.ts", JSX).write_to(&repo.root);
}

fn entries(list: &'static str) -> Vec<&'static str> {
    list.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect()
}

fn split_extension(line: &str) -> (&str, &str) {
    line.split_once(' ').filter(|_| line.starts_with('.')).unwrap_or((".ts", line))
}

fn in_form(template: &str, form: usize) -> String {
    let Some((start, rest)) = template.split_once('«') else { return template.to_owned() };
    let (choice, end) = rest.split_once('»').unwrap();
    let forms: Vec<&str> = choice.split('¦').collect();
    [start, forms[form % forms.len()], end].concat()
}
