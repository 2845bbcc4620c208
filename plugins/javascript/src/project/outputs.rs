//! Maps build output back to its source, so that an import finds the same file built or unbuilt.

use probe_sdk::path;

use crate::project::{Layout, Manifest, module_path};
use crate::syntax::{is_declaration_file, source_files};

/// Folders that hold nothing but output, even where it is committed.
const OUTPUT_FOLDERS: [&str; 5] = ["dist", "build", "out", ".output", "target"];
/// Folders that hold output in some packages and sources in others, or one format within the output.
const FORMAT_FOLDERS: [&str; 16] = [
    "lib", "esm", "cjs", "es", "mjs", "umd", "commonjs", "types", "typings", "dts", "es5", "es6", "es2015", "esnext",
    "node", "browser",
];
const SOURCE_FOLDERS: [&str; 5] = ["src", "src/lib", "source", "lib", ""];
const OUTPUT_ENDINGS: [&str; 11] =
    [".d.ts", ".d.mts", ".d.cts", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".mts", ".cts"];
const SOURCE_ENDINGS: [&str; 9] = [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts"];

impl Layout {
    /// The listed file that a build turns into `output`, which need not exist.
    pub(crate) fn source_of(&self, output: &str) -> Option<&str> {
        self.by_out_dir(output).or_else(|| self.by_convention(output)).or_else(|| self.by_installed_folder(output))
    }

    /// In a package that is installed from its build folder, `core/sql.js` stands for `core/dist/sql.js`.
    fn by_installed_folder(&self, output: &str) -> Option<&str> {
        let package = self.manifests.above(path::parent(output)).next()?;
        let built = package.installed_from.as_deref().filter(|_| self.with_source_ending(output).is_none())?;
        let rest = output[package.folder().len()..].trim_start_matches('/');
        let as_usual = || self.by_convention(&path::join(package.folder(), &format!("dist/{rest}"))?);
        self.by_out_dir(&path::child(built, rest)).or_else(as_usual)
    }

    /// The source files that a target of `package` with a `*` in it stands for, as they are or once they are built.
    pub(crate) fn sources_of_pattern(&self, package: &Manifest, pattern: &str) -> Vec<&str> {
        let Some((start, end)) = pattern.split_once('*') else { return Vec::new() };
        let (folder, name_start) = start.rsplit_once('/').unwrap_or(("", start));
        let in_package = folder.get(package.folder().len()..).unwrap_or_default().trim_start_matches('/');
        // The sources are in a folder whose path ends as that of the output does.
        let endings = std::iter::successors(Some(in_package), |rest| {
            (!rest.is_empty()).then(|| rest.split_once('/').map_or("", |(_, rest)| rest))
        });
        let roots = endings
            .flat_map(|rest| SOURCE_FOLDERS.map(|root| path::join(package.folder(), &format!("./{root}/{rest}"))));
        let matches_in = |root: String| -> Vec<&str> {
            let prefix = path::child(&root, name_start);
            let is_meant = |file: &&str| {
                let Some(rest) = file.strip_prefix(&prefix) else { return false };
                let stem = module_path(rest);
                let stars = [stem, stem.trim_end_matches("/index"), &format!("{stem}.js")]
                    .map(|star| format!("{start}{star}{end}"));
                (root == folder && rest.ends_with(end))
                    || stars.iter().any(|output| self.source_of(output) == Some(file))
            };
            self.files.cx.files(&source_files().under(&root)).into_iter().filter(is_meant).collect()
        };
        [folder.to_owned()]
            .into_iter()
            .chain(roots.flatten())
            .map(matches_in)
            .find(|files| !files.is_empty())
            .unwrap_or_default()
    }

    /// The entry point of a package whose manifest names only output that maps to nothing, such as a bundle.
    pub(crate) fn conventional_entry(&self, package: &Manifest) -> Option<&str> {
        let declared = package.json["source"]
            .as_str()
            .and_then(|source| self.files.listed(&path::join(package.folder(), source)?));
        let mut conventions =
            ["src/index.js", "src/main.js", "source/index.js", "lib/index.js", "index.js", "src/public-api.js"]
                .into_iter();
        declared
            .or_else(|| conventions.find_map(|entry| self.with_source_ending(&path::child(package.folder(), entry))))
    }

    fn by_out_dir(&self, output: &str) -> Option<&str> {
        self.projects.writing_to(output).find_map(|project| {
            let mut folders = project.output_folders();
            // Output written beside the config is told from source by its ending, as the compiler tells it.
            let folder =
                folders.find(|folder| !path::is_inside(project.folder(), folder) && path::is_inside(output, folder))?;
            let rest = output[folder.len()..].trim_start_matches('/');
            let found = self.with_source_ending(&path::child(self.source_folder(project)?, rest));
            found.filter(|source| !path::is_inside(source, folder))
        })
    }

    fn by_convention(&self, output: &str) -> Option<&str> {
        // Output often has a package.json of its own, just to set its module format.
        let manifest = self.manifests.above(path::parent(output)).find(|manifest| manifest.name().is_some())?;
        let package = manifest.folder();
        let (first, mut rest) = output[package.len()..].trim_start_matches('/').split_once('/')?;
        let in_place = || self.with_source_ending(output);
        let is_output = if is_output_folder(first) {
            // No build writes TypeScript, so this folder only has the name of an output folder.
            !in_place().is_some_and(|file| path::extension(file).contains("ts") && !is_declaration_file(file))
        } else {
            FORMAT_FOLDERS.contains(&first) && ships(manifest, first) && in_place().is_none()
        };
        if !is_output {
            return None;
        }
        loop {
            // At the package's top, only TypeScript counts: an index.js there usually loads the output.
            let in_folder = |folder: &&str| {
                let found = self.with_source_ending(&path::join(package, &path::child(folder, rest))?);
                found.filter(|source| {
                    !folder.is_empty() || rest.contains('/') || source.ends_with("ts") && !source.ends_with(".d.ts")
                })
            };
            if let Some(source) = SOURCE_FOLDERS.iter().filter(|folder| **folder != first).find_map(in_folder) {
                return Some(source);
            }
            rest = rest.split_once('/').filter(|(folder, _)| FORMAT_FOLDERS.contains(folder))?.1;
        }
    }

    /// The source with the name of `output`. A bundler may have added its format to the name, or
    /// made one file of a folder.
    fn with_source_ending(&self, output: &str) -> Option<&str> {
        let Some((stem, ending)) =
            OUTPUT_ENDINGS.iter().find_map(|ending| Some((output.strip_suffix(ending)?, ending)))
        else {
            return (!path::extension(output).is_empty()).then(|| self.files.listed(output)).flatten();
        };
        let is_format =
            |tag: &str| FORMAT_FOLDERS.contains(&tag) || matches!(tag, "min" | "module" | "modern" | "esm-bundler");
        let untagged = stem.rsplit_once('.').filter(|(_, tag)| is_format(tag)).map(|(start, _)| start);
        // `a.mjs` comes from `a.mts` rather than from `a.ts`, where both exist.
        let same_format = [("mts", ".mts"), ("mjs", ".mts"), ("cts", ".cts"), ("cjs", ".cts")];
        let preferred = same_format.iter().find(|(end, _)| ending.ends_with(end)).map(|(_, source)| source);
        [stem].into_iter().chain(untagged).find_map(|stem| {
            let endings = || preferred.into_iter().chain(&SOURCE_ENDINGS);
            let named = |middle: &str| endings().find_map(|ending| self.files.listed(&[stem, middle, ending].concat()));
            named("").or_else(|| named("/index"))
        })
    }
}

pub(crate) fn is_output_folder(name: &str) -> bool {
    name.split(['-', '_']).next().is_some_and(|start| OUTPUT_FOLDERS.contains(&start))
}

/// Whether the manifest offers anything in `folder` to the outside.
fn ships(manifest: &Manifest, folder: &str) -> bool {
    let fields = ["main", "module", "types", "typings", "browser", "bin", "exports", "imports", "files"];
    let offered = fields.map(|field| manifest.json[field].to_string()).concat();
    offered.split('"').any(|target| path::is_inside(target.trim_start_matches(['.', '/']), folder))
}
