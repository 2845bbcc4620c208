//! `asset-imports`: what stylesheets, MDX documents, HTML pages, GraphQL files and scripts without an extension import.

mod links;
mod stylesheets;

use probe_sdk::facts::{EdgeKind, File, Imports, Resolution, UnresolvedReason};
use probe_sdk::prelude::*;
use probe_sdk::{path, secrets, text};

use crate::asset_imports::links::Link;
use crate::asset_imports::stylesheets::Stylesheets;
use crate::project::{Reach, Resolver, edges};
use crate::syntax::imports::{FileImports, Form, Import, Mode};
use crate::syntax::{COMPONENT_EXTENSIONS, Lexed};

const STYLESHEETS: [&str; 7] = ["css", "less", "pcss", "postcss", "sass", "scss", "styl"];
const DOCUMENTS: [&str; 3] = ["htm", "html", "mdx"];
const GRAPHQL: [&str; 2] = ["gql", "graphql"];

pub(crate) struct AssetImportsProbe;

register!(AssetImportsProbe);

#[derive(Serialize, Deserialize)]
struct ReadAsset;

#[derive(Default, Serialize, Deserialize)]
struct Asset {
    of_scripts: FileImports,
    links: Vec<Link>,
}

register_extractor!(ReadAsset);

impl Extractor for ReadAsset {
    type Facts = Asset;

    fn extract(&self, source: &Source<'_>) -> Asset {
        let text = source.text();
        let extension = source.extension();
        let mut asset = Asset::default();
        if DOCUMENTS.contains(&extension) || (extension.is_empty() && is_run_by_node(text)) {
            asset.of_scripts = Mode::Tuned.extract(source);
        }
        if COMPONENT_EXTENSIONS.contains(&extension) {
            asset.of_scripts.imports = in_markup(source);
        }
        if STYLESHEETS.contains(&extension) {
            asset.links = links::in_styles(text, std::iter::once(0..text.len()));
        } else if GRAPHQL.contains(&extension) {
            asset.links = links::in_graphql(text);
        } else if !extension.is_empty() {
            asset.links = links::in_styles(text, crate::syntax::style_blocks(text, extension));
        }
        asset
    }

    fn positions(facts: &mut Asset, visitor: &mut PositionVisitor) {
        Mode::positions(&mut facts.of_scripts, visitor);
        for link in &mut facts.links {
            visitor.place(&mut link.at.0, &mut link.at.1);
        }
    }
}

/// The `import()` calls of a component that are outside its scripts.
fn in_markup(source: &Source<'_>) -> Vec<Import> {
    let text = source.text();
    let mut positions = text::Positions::new(source.text());
    let is_in_a_script = |at: usize| Lexed::of(source).iter().any(|(script, _)| script.range.contains(&at));
    let read = |(at, call): (usize, &str)| {
        let rest = text[at + call.len()..].trim_start();
        let quote = rest.chars().next().filter(|quote| "\"'`".contains(*quote) && !is_in_a_script(at))?;
        let specifier = rest[1..].split(quote).next().filter(|specifier| !specifier.contains(['{', '\n']))?;
        Some(Import {
            specifier: secrets::mask_urls(specifier).into_owned(),
            form: Form::Dynamic,
            at: positions.at(text.len() - rest.len()),
            type_only: false,
            lazy: true,
        })
    };
    text.match_indices("import(").filter_map(read).collect()
}

fn is_run_by_node(text: &str) -> bool {
    let interpreter = text.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or_default();
    interpreter.split(['/', ' ']).any(|word| matches!(word, "node" | "bun" | "deno" | "tsx" | "ts-node" | "zx"))
}

impl Probe for AssetImportsProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new("asset-imports", "b", "What stylesheets, MDX, HTML and GraphQL files import")
            .part_of(crate::import_graph::ID)
            .provides(&[Imports::KIND])
            .grammars(crate::grammars::ALL)
            .follows_moves();
    type Config = NoConfig;
    type Slice = Imports;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Imports>, ProbeError> {
        let extensions = STYLESHEETS.into_iter().chain(DOCUMENTS).chain(GRAPHQL).chain(COMPONENT_EXTENSIONS);
        let paths = cx.files(&Select::extensions(extensions.chain([""])));
        if paths.is_empty() {
            return Ok(Outcome::new(Imports::default()).skipped("no stylesheets, documents or pages"));
        }
        let assets = cx.extract(&ReadAsset, &paths);
        let resolver = std::cell::LazyCell::new(|| Resolver::new(cx, Reach::Listed));
        let stylesheets = Stylesheets::new(&paths);
        let mut memo = edges::Memo::default();
        let mut files = Vec::new();
        let mut unread = Vec::new();
        for (&path, asset) in paths.iter().zip(assets) {
            let mut file = File::new(path, Vec::new());
            match asset {
                Ok(asset) if asset.links.is_empty() && asset.of_scripts == FileImports::default() => {}
                Ok(asset) => {
                    file = of_scripts(&resolver, &mut memo, path, asset.of_scripts);
                    file.imports.extend(asset.links.iter().flat_map(|link| stylesheets.edges(&resolver, path, link)));
                    file.imports.sort_by_key(|edge| (edge.line, edge.column));
                }
                // A command without an extension may well be a large binary.
                Err(_) if path::extension(path).is_empty() => {}
                Err(error) => unread.push(Diagnostic::from(error)),
            }
            let is_always_listed = !path::extension(path).is_empty() && !crate::syntax::is_source(path);
            if is_always_listed || !file.imports.is_empty() {
                files.push(file);
            }
        }
        let imports = files.iter().map(|file| file.imports.len()).sum();
        let summary = format!("{}, {}", text::count(files.len(), "file"), text::count(imports, "import"));
        Ok(Outcome::new(Imports::new(files)).summary(summary).gaps(unread))
    }
}

fn of_scripts(resolver: &Resolver, memo: &mut edges::Memo, path: &str, mut facts: FileImports) -> File {
    // In a page, `src="main.js"` is a path and no package.
    if matches!(path::extension(path), "htm" | "html") {
        let importer = resolver.importer(path);
        for import in facts.imports.iter_mut().filter(|import| !import.specifier.starts_with(['.', '/'])) {
            if matches!(importer.resolve_path(&import.specifier), crate::project::Resolved::File { .. }) {
                import.specifier.insert_str(0, "./");
            }
        }
    }
    let mut file = edges::of_file(resolver, memo, path, facts);
    for edge in &mut file.imports {
        if let Some(target) = served_from_a_folder_above(resolver, path, edge) {
            edge.resolution = Resolution::File;
            edge.target = Some(target.into());
            edge.reason = None;
        }
        edge.kind = EdgeKind::Asset;
    }
    file
}

/// A dev server may have the page's own folder at `/`, or any above it.
fn served_from_a_folder_above(resolver: &Resolver, page: &str, edge: &probe_sdk::facts::Edge) -> Option<String> {
    let rest = edge.specifier.strip_prefix('/').filter(|_| edge.reason == Some(UnresolvedReason::OutsideRoot))?;
    let importer = resolver.importer(page);
    let levels = path::ancestors(path::parent(page)).count();
    (0..levels).find_map(|level| match importer.resolve_path(&format!("{}{rest}", "../".repeat(level))) {
        crate::project::Resolved::File { target, .. } => Some(target),
        _ => None,
    })
}
