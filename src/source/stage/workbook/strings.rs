//! A workbook's texts: those that cells share by number, and the markup that any text is stored in.

use super::part::{Node, Part, attribute};
use super::{Room, plain};
use crate::Result;

#[derive(Default)]
pub(super) struct SharedStrings {
    text: String,
    ends: Vec<u32>,
}

impl SharedStrings {
    #[inline]
    pub(super) fn get(&self, number: usize) -> Option<&str> {
        let end = *self.ends.get(number)? as usize;
        self.text.get(number.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..end)
    }

    fn push(&mut self, text: &str, room: &mut Room) -> Result<()> {
        room.take(text.len() + size_of::<u32>())?;
        self.text.push_str(text);
        self.ends.push(self.text.len() as u32);
        Ok(())
    }
}

pub(super) fn read(mut part: Part, room: &mut Room) -> Result<SharedStrings> {
    let (mut strings, mut text) = (SharedStrings::default(), String::new());
    loop {
        match part.next()? {
            Node::Opening(tag) if tag.local_name().as_ref() == "si" => {}
            Node::End => return Ok(strings),
            _ => continue,
        }
        text.clear();
        read_rich_text(&mut part, &mut text)?;
        strings.push(&text, room)?;
        part.shortcut(|mut xml| {
            while let Some((text, rest)) = plain::shared_string(xml) {
                strings.push(text, room)?;
                xml = rest;
            }
            Ok(xml)
        })?;
    }
}

/// Appends the text of the element that was just opened: all of its runs, without their phonetic guides.
pub(super) fn read_rich_text(part: &mut Part, text: &mut String) -> Result<()> {
    enum Child {
        Run,
        Text { keeps_spaces: bool },
        Other,
    }
    let depth = part.depth;
    while let Some(child) = part.child(depth, |tag| {
        Ok(match tag.local_name().as_ref() {
            "r" => Child::Run,
            "t" => Child::Text { keeps_spaces: attribute(tag, "space")?.as_deref() == Some("preserve") },
            _ => Child::Other,
        })
    })? {
        match child {
            Child::Run => read_rich_text(part, text)?,
            Child::Text { keeps_spaces } => {
                let mut run = String::new();
                part.text(&mut run)?;
                push_unescaped(text, if keeps_spaces { &run } else { run.trim_ascii() });
            }
            Child::Other => {}
        }
    }
    Ok(())
}

/// Appends `stored`, in which a unit of UTF-16 may be written as `_x000D_`.
pub(super) fn push_unescaped(text: &mut String, mut stored: &str) {
    let next_unit = |stored: &mut &str| {
        let digits = stored.strip_prefix("_x")?.get(..5)?.strip_suffix('_')?;
        let unit = u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
        *stored = &stored["_x000D_".len()..];
        Some(unit)
    };
    while let Some(at) = stored.find('_') {
        text.push_str(&stored[..at]);
        stored = &stored[at..];
        let units: Vec<u16> = std::iter::from_fn(|| next_unit(&mut stored)).collect();
        text.push_str(&String::from_utf16_lossy(&units));
        if units.is_empty() {
            text.push('_');
            stored = &stored[1..];
        }
    }
    text.push_str(stored);
}
