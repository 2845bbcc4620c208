//! Paths inside a snapshot: relative to the root, with `/`, and `""` for the root itself.

/// The folder that holds `path`.
pub fn parent(path: &str) -> &str {
    last_slash(path).map_or("", |slash| &path[..slash])
}

/// The last component of `path`.
pub fn file_name(path: &str) -> &str {
    last_slash(path).map_or(path, |slash| &path[slash + 1..])
}

/// What follows the last dot of the file's name, or `""`.
pub fn extension(path: &str) -> &str {
    match path.bytes().rposition(|byte| byte == b'.' || byte == b'/') {
        Some(dot) if path.as_bytes()[dot] == b'.' => &path[dot + 1..],
        _ => "",
    }
}

/// `folder` and every folder above it, ending with the root.
pub fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

/// Whether `path` is `folder` or lies below it.
pub fn is_inside(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The name of the folders that hold installed packages. Nothing in one is ever listed, whichever probes are linked.
pub const INSTALLED_FOLDER: &str = "node_modules";

/// A folder as slices and people write it: the root is `.`.
pub fn shown(folder: &str) -> &str {
    if folder.is_empty() { "." } else { folder }
}

/// The reverse of [`shown`]: the root is the empty path.
pub fn unshown(folder: &str) -> &str {
    if folder == "." { "" } else { folder }
}

/// The entry `name` of `folder`.
pub fn child(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { [folder, "/", name].concat() }
}

/// Follows `relative` from `folder`, resolving `.` and `..`. `None` if it is absolute or leaves the root.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    if relative.starts_with('/') {
        return None;
    }
    // The spare room is for the extension that callers often append.
    let mut joined = String::with_capacity(folder.len() + relative.len() + 16);
    joined.push_str(folder);
    for component in relative.split('/') {
        match component {
            "" | "." => {}
            ".." if joined.is_empty() => return None,
            ".." => joined.truncate(parent(&joined).len()),
            name => {
                if !joined.is_empty() {
                    joined.push('/');
                }
                joined.push_str(name);
            }
        }
    }
    Some(joined)
}

/// The way from `folder` to `path`. It starts with `./` or `../`, or is `.` or `..`.
pub fn relative(folder: &str, path: &str) -> String {
    let (ups, common) = ancestors(folder).enumerate().find(|(_, above)| is_inside(path, above)).unwrap_or_default();
    let start = if ups == 0 { "./".to_owned() } else { "../".repeat(ups) };
    (start + path[common.len()..].trim_start_matches('/')).trim_end_matches('/').to_owned()
}

fn last_slash(path: &str) -> Option<usize> {
    path.bytes().rposition(|byte| byte == b'/')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn join_stays_inside_the_root() {
        assert_eq!(join("a/b", "../c/./d/").as_deref(), Some("a/c/d"));
        assert_eq!(join("a", "..").as_deref(), Some(""));
        assert_eq!(join("a", "../../b"), None);
        assert_eq!(join("a", "/b"), None);
    }

    #[test]
    fn relative_undoes_join() {
        for (folder, path, way) in
            [("a/b", "a/c/d", "../c/d"), ("", "a", "./a"), ("a", "a", "."), ("a", "", ".."), ("a", "ab/c", "../ab/c")]
        {
            assert_eq!(relative(folder, path), way);
            assert_eq!(join(folder, way).as_deref(), Some(path));
        }
    }

    #[test]
    fn extension_belongs_to_the_file_name() {
        assert_eq!([extension("a.b/c"), extension("a/b.d.ts"), extension("a")], ["", "ts", ""]);
    }
}
