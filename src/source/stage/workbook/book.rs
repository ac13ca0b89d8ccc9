//! A workbook's table of contents: its sheets, and where its parts are.

use std::collections::HashMap;

use super::part::{Part, attribute};
use super::{Room, damaged};
use crate::error::{choices, quoted};
use crate::source::stage::archive::Archive;
use crate::{Error, ErrorKind, Result};

/// Covers what a sheet or a link takes in memory beyond its text.
const ENTRY_BYTES: usize = 256;

pub(super) struct Book {
    sheets: Vec<Sheet>,
    pub(super) is_1904: bool,
    /// There may be no such parts.
    pub(super) strings_path: String,
    pub(super) styles_path: String,
}

struct Sheet {
    name: String,
    is_visible: bool,
    path: String,
}

/// From one part to another.
struct Link {
    /// The last word of its type, such as `worksheet`.
    kind: String,
    path: String,
}

impl Book {
    pub(super) fn read(archive: &mut Archive, room: &mut Room) -> Result<Book> {
        let main = path_of(&links_from("", archive, room)?, "officeDocument");
        let main = main.ok_or_else(|| damaged("it names no main part"))?;
        let links = links_from(&main, archive, room)?;
        let (mut sheets, mut is_1904) = (Vec::new(), false);
        Part::open(archive, &main)?.for_each_tag(|name, tag| {
            if name == "workbookPr" {
                is_1904 |= matches!(attribute(tag, "date1904")?.as_deref(), Some("1" | "true"));
            } else if name == "sheet" {
                // A macro has no link, and a chart has one of another kind.
                let id = attribute(tag, "id")?.unwrap_or_default();
                let link = links.get(&id).filter(|_| !id.is_empty());
                let is_visible = !matches!(attribute(tag, "state")?.as_deref(), Some("hidden" | "veryHidden"));
                match link {
                    Some(Link { kind, path }) if kind == "worksheet" => {
                        room.take(ENTRY_BYTES + tag.len() + path.len())?;
                        let name = attribute(tag, "name")?.unwrap_or_default();
                        sheets.push(Sheet { name, is_visible, path: path.clone() });
                    }
                    None if is_visible => return Err(damaged("a sheet has no part")),
                    _ => {}
                }
            }
            Ok(())
        })?;
        let path = |kind| path_of(&links, kind).unwrap_or_else(|| resolve(&main, &format!("{kind}.xml")));
        Ok(Book { sheets, is_1904, strings_path: path("sharedStrings"), styles_path: path("styles") })
    }

    /// The path of the sheet of that name, in any case as in Excel, or else of the first that is not hidden.
    pub(super) fn choose_sheet(&self, wanted: Option<&str>) -> Result<&str> {
        let mut sheets = self.sheets.iter();
        let (found, message) = match wanted {
            None => (sheets.find(|sheet| sheet.is_visible), "no visible sheet".to_owned()),
            Some(name) => (
                sheets.find(|sheet| sheet.name.to_lowercase() == name.to_lowercase()),
                format!("no sheet named {}", quoted(name)),
            ),
        };
        found.map(|sheet| sheet.path.as_str()).ok_or_else(|| {
            let names = self.sheets.iter().map(|sheet| sheet.name.as_str());
            Error::new(ErrorKind::InputMismatch, format!("the workbook has {message}"))
                .with_help(format!("set `sheet`; {}", choices(wanted.unwrap_or_default(), "sheets", names)))
        })
    }
}

/// The links of the part at `path`, by their ids. Those of the package itself start at the empty path.
fn links_from(path: &str, archive: &mut Archive, room: &mut Room) -> Result<HashMap<String, Link>> {
    let file_name = path.rsplit('/').next().unwrap_or_default();
    let mut links = HashMap::new();
    Part::open(archive, &resolve(path, &format!("_rels/{file_name}.rels")))?.for_each_tag(|name, tag| {
        if name == "Relationship" {
            room.take(ENTRY_BYTES + tag.len() + path.len())?;
            let get = |name| attribute(tag, name).map(Option::unwrap_or_default);
            let kind = get("Type")?.rsplit('/').next().unwrap_or_default().to_owned();
            links.insert(get("Id")?, Link { kind, path: resolve(path, &get("Target")?) });
        }
        Ok(())
    })?;
    Ok(links)
}

fn path_of(links: &HashMap<String, Link>, kind: &str) -> Option<String> {
    links.values().filter(|link| link.kind == kind).map(|link| &link.path).min().cloned()
}

/// The path in the archive that `target` means within the part at `base`.
fn resolve(base: &str, target: &str) -> String {
    let mut steps: Vec<&str> = if target.starts_with(['/', '\\']) { Vec::new() } else { base.split('/').collect() };
    steps.pop();
    for step in target.split(['/', '\\']) {
        match step {
            "" | "." => {}
            ".." => _ = steps.pop(),
            _ => steps.push(step),
        }
    }
    steps.join("/")
}
