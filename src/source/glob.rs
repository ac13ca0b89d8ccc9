//! From a `file_pattern` to the files that it names.
//!
//! The syntax is Go's (`*`, `?`, `[a-z]`, `[^a]`, a backslash to escape), with `**` for any depth of folders.
//! A folder or link that cannot be read is an error, since passing over it would lose rows unnoticed.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::error::{choices, quoted};
use crate::{Error, ErrorKind, Result};

/// One piece of a pattern, between slashes.
enum Part {
    Literal(String),
    Wildcard(Regex),
    AnyDepth,
}

/// Every file that `pattern` matches, in sorted order. A relative pattern starts at `folder`, which is taken literally.
///
/// `-` stands for standard input and is returned as it is. A file that is reached twice counts once.
pub fn expand(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    if pattern == "-" {
        return Ok(vec![PathBuf::from("-")]);
    }
    let parts = parse(pattern)?;
    let is_literal = parts.iter().all(|part| matches!(part, Part::Literal(_)));
    let start = if pattern.starts_with('/') { Path::new("/") } else { folder.strip_prefix(".").unwrap_or(folder) };

    let mut paths = vec![start.to_owned()];
    let mut searched = start.to_owned();
    for part in &parts {
        if let Some(folder) = paths.iter().find(|path| openable(path).is_dir()) {
            searched.clone_from(folder);
        }
        paths = descend(&paths, part)?;
    }

    paths.sort();
    let mut files = Vec::new();
    let mut seen = HashSet::new();
    for path in paths {
        match fs::metadata(openable(&path)) {
            // A pipe has no real path, and only a literal name may be one: a wildcard must not block on it.
            Ok(found) if is_literal && !found.is_dir() => files.push(path),
            Ok(found) if found.is_file() => {
                if seen.insert(fs::canonicalize(&path).map_err(|cause| unreadable(&path, cause))?) {
                    files.push(path);
                }
            }
            Ok(_) => {}
            Err(cause) if is_absent(&cause) && !path.is_symlink() => {}
            Err(cause) => return Err(unreadable(&path, cause)),
        }
    }
    if files.is_empty() { Err(no_match(start, pattern, &searched)) } else { Ok(files) }
}

/// Refuses a malformed pattern without touching the disk.
pub fn check(pattern: &str) -> Result<()> {
    parse(pattern).map(drop)
}

fn parse(pattern: &str) -> Result<Vec<Part>> {
    let malformed = || {
        Error::config(format!("{} is not a file pattern", quoted(pattern)))
            .with_help("close each `[`; write `\\[`, `\\*` or `\\?` for those characters, and `/` between folders")
    };
    let pieces = pattern.split('/').filter(|piece| !matches!(*piece, "" | "."));
    let mut parts: Vec<Part> = pieces.map(parse_part).collect::<Option<_>>().ok_or_else(malformed)?;
    if matches!(parts.last(), Some(Part::AnyDepth)) {
        parts.extend(parse_part("*"));
    }
    Ok(parts)
}

fn parse_part(piece: &str) -> Option<Part> {
    if piece == "**" {
        return Some(Part::AnyDepth);
    }
    let escaped = |letter: char| format!("\\x{{{:x}}}", u32::from(letter));
    let (mut literal, mut expression, mut is_wild) = (String::new(), String::new(), false);
    let mut letters = piece.chars().peekable();
    while let Some(letter) = letters.next() {
        is_wild |= matches!(letter, '*' | '?' | '[');
        match letter {
            '*' => expression += ".*",
            '?' => expression += ".",
            '[' => {
                expression.push('[');
                expression.extend(letters.next_if_eq(&'^'));
                loop {
                    match letters.next()? {
                        ']' => break,
                        '-' => expression.push('-'),
                        '\\' => expression += &escaped(letters.next()?),
                        member => expression += &escaped(member),
                    }
                }
                expression.push(']');
            }
            _ => {
                let letter = if letter == '\\' { letters.next()? } else { letter };
                literal.push(letter);
                expression += &escaped(letter);
            }
        }
    }
    if is_wild {
        Regex::new(&format!("(?s)^{expression}$")).ok().map(Part::Wildcard)
    } else {
        Some(Part::Literal(literal))
    }
}

/// What `part` reaches from each of `folders`.
fn descend(folders: &[PathBuf], part: &Part) -> Result<Vec<PathBuf>> {
    let mut reached = Vec::new();
    match part {
        Part::Literal(name) => reached.extend(folders.iter().map(|folder| folder.join(name))),
        Part::Wildcard(expression) => {
            for folder in folders {
                reached.extend(list(folder)?.into_iter().filter(|path| expression.is_match(&name_of(path))));
            }
        }
        Part::AnyDepth => {
            // Each real folder is entered once, which ends a loop of links.
            let mut entered = HashSet::new();
            let mut waiting: Vec<PathBuf> = folders.iter().rev().cloned().collect();
            while let Some(path) = waiting.pop() {
                let folder = openable(&path);
                if folder.is_dir() && entered.insert(folder.canonicalize().map_err(|cause| unreadable(folder, cause))?)
                {
                    waiting.extend(list(&path)?.into_iter().rev());
                    reached.push(path);
                }
            }
        }
    }
    Ok(reached)
}

/// The sorted entries of a folder; none if there is no such folder.
fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(openable(folder))
        .and_then(|entries| entries.map(|entry| Ok(folder.join(entry?.file_name()))).collect::<io::Result<Vec<_>>>());
    match entries {
        Ok(mut paths) => {
            paths.sort();
            Ok(paths)
        }
        Err(cause) if is_absent(&cause) => Ok(Vec::new()),
        Err(cause) => Err(unreadable(openable(folder), cause)),
    }
}

/// The working directory is the empty path, so that the names in it stay short.
fn openable(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_absent(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

fn unreadable(path: &Path, cause: io::Error) -> Error {
    Error::new(ErrorKind::InputUnreadable, format!("cannot be read: {cause}")).in_file(path)
}

/// `searched` is the deepest folder on the way that exists.
fn no_match(start: &Path, pattern: &str, searched: &Path) -> Error {
    let wanted = start.join(pattern);
    let error = Error::new(ErrorKind::InputUnreadable, format!("no file matches {:?}", wanted.to_string_lossy()));
    if wanted.is_dir() {
        return error.with_help("that is a folder: add the files' names, such as `/*.csv`");
    }
    let names: Vec<String> = list(searched).unwrap_or_default().iter().map(|path| name_of(path)).collect();
    let missing = wanted.strip_prefix(searched).ok().and_then(|rest| rest.iter().find(|name| *name != "."));
    let missing = missing.map_or_else(|| name_of(&wanted), |name| name.to_string_lossy().into_owned());
    if missing.contains('[') && names.contains(&missing) {
        return error.with_help("`[` opens a set of characters: write `\\[` for the bracket in the file's name");
    }
    let noun = format!("names in {:?}", openable(searched).to_string_lossy());
    error.with_help(choices(&missing, &noun, names.iter().map(String::as_str)))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    fn tree(files: &[&str]) -> tempfile::TempDir {
        let root = tempfile::Builder::new().prefix("books[1]*").tempdir().unwrap();
        for file in files {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        root
    }

    fn found(folder: &Path, pattern: &str) -> String {
        let files = expand(folder, pattern).unwrap();
        files.iter().map(|file| file.strip_prefix(folder).unwrap().to_str().unwrap()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn patterns_match_in_sorted_order() {
        let root = tree(&["b.csv", "a.csv", "é.csv", "{a}[1].txt", "x/c.csv", "x/y/d.csv", "z.csv/e.txt"]);
        for (pattern, files) in [
            ("*.csv", "a.csv b.csv é.csv"),
            ("?.csv", "a.csv b.csv é.csv"),
            ("[a-b].csv", "a.csv b.csv"),
            ("[^a].csv", "b.csv é.csv"),
            ("{a}\\[1].txt", "{a}[1].txt"),
            ("./x/*/*.csv", "x/y/d.csv"),
            ("x/../a.csv", "x/../a.csv"),
            ("**/*.csv", "a.csv b.csv x/c.csv x/y/d.csv é.csv"),
            ("x/**", "x/c.csv x/y/d.csv"),
            ("*/../a.csv", "x/../a.csv"),
        ] {
            assert_eq!(found(root.path(), pattern), files, "{pattern}");
        }
    }

    #[test]
    fn links_neither_repeat_a_file_nor_loop() {
        let root = tree(&["in/a.csv"]);
        symlink("a.csv", root.path().join("in/latest.csv")).unwrap();
        symlink("..", root.path().join("in/up")).unwrap();
        assert_eq!(found(root.path(), "**/*.csv"), "in/a.csv");
    }

    #[test]
    fn a_broken_link_is_not_passed_over() {
        let root = tree(&["a.csv"]);
        symlink("gone.csv", root.path().join("b.csv")).unwrap();
        assert!(expand(root.path(), "*.csv").unwrap_err().file().unwrap().ends_with("b.csv"));
    }

    #[test]
    fn literal_names_stay_as_written() {
        for (pattern, path) in [("-", "-"), ("/dev/null", "/dev/null"), ("Cargo.toml", "Cargo.toml")] {
            assert_eq!(expand(Path::new("."), pattern).unwrap()[0].to_str(), Some(path));
        }
    }

    #[test]
    fn no_match_says_what_is_near() {
        let root = tree(&["data/bank.csv", "copy[1].csv"]);
        for (pattern, help) in [
            ("data/bnak.csv", "did you mean \"bank.csv\""),
            ("date/*.csv", "did you mean \"data\""),
            ("data", "that is a folder"),
            ("copy[1].csv", "write `\\[`"),
        ] {
            let error = expand(root.path(), pattern).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::InputUnreadable);
            assert!(error.help().unwrap().contains(help), "{error}");
        }
    }

    #[test]
    fn malformed_patterns_are_refused() {
        for pattern in ["[a", "a\\", "[z-a]", "[]"] {
            assert_eq!(check(pattern).unwrap_err().kind(), ErrorKind::Config, "{pattern}");
        }
    }
}
