//! One XML part of a workbook, streamed in fixed memory.

use std::io::{self, BufRead, BufReader, Read, Take};

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::damaged;
use crate::Result;
use crate::source::settings::RECORD_BYTES_MAX;
use crate::source::stage::archive::Archive;
use crate::source::stage::too_long;

/// The XML of one cell or shared string. Excel's longest takes a quarter of this.
const ITEM_BYTES_MAX: u64 = RECORD_BYTES_MAX as u64;
const DEPTH_MAX: usize = 64;

pub(super) struct Part<'a> {
    xml: quick_xml::Reader<Take<BufReader<Box<dyn Read + 'a>>>>,
    buffer: Vec<u8>,
    /// How many elements are open.
    pub(super) depth: usize,
    /// The sheet's row, for errors.
    pub(super) line: u64,
}

pub(super) enum Node<'a> {
    Opening(BytesStart<'a>),
    /// A closing tag, text, a comment or the like.
    Other,
    End,
}

impl<'a> Part<'a> {
    pub(super) fn open(archive: &'a mut Archive, path: &str) -> Result<Part<'a>> {
        let index = archive.index_of(path).ok_or_else(|| damaged(format_args!("it has no part {path}")))?;
        let input: Box<dyn Read + 'a> = Box::new(archive.member(index)?);
        let mut xml = quick_xml::Reader::from_reader(BufReader::with_capacity(128 << 10, input).take(0));
        xml.config_mut().expand_empty_elements = true;
        Ok(Part { xml, buffer: Vec::new(), depth: 0, line: 1 })
    }

    /// The next node, which starts a new item.
    pub(super) fn next(&mut self) -> Result<Node<'_>> {
        self.xml.get_mut().set_limit(ITEM_BYTES_MAX);
        self.next_within(None)
    }

    /// Shows `each` every opening tag of the part, by its name without a prefix.
    pub(super) fn for_each_tag(mut self, mut each: impl FnMut(&str, &BytesStart) -> Result<()>) -> Result<()> {
        loop {
            match self.next()? {
                Node::Opening(tag) => each(tag.local_name().as_ref(), &tag)?,
                Node::Other => {}
                Node::End => return Ok(()),
            }
        }
    }

    /// The next node of the same item. Any text is appended to `text`.
    fn next_within(&mut self, text: Option<&mut String>) -> Result<Node<'_>> {
        self.buffer.clear();
        let event = self.xml.read_event_into(&mut self.buffer);
        if self.xml.get_ref().limit() == 0 {
            return Err(too_long("a cell", self.line));
        }
        match (event.map_err(damaged)?, text) {
            (Event::Start(_), _) if self.depth == DEPTH_MAX => return Err(damaged("its XML is nested too deeply")),
            (Event::Start(tag), _) => {
                self.depth += 1;
                return Ok(Node::Opening(tag));
            }
            (Event::End(_), _) => self.depth -= 1,
            (Event::Eof, _) if self.depth > 0 => return Err(damaged("its XML ends too early")),
            (Event::Eof, _) => return Ok(Node::End),
            (Event::Text(more), Some(text)) => text.push_str(&more.xml10_content()),
            (Event::CData(more), Some(text)) => text.push_str(&more.xml10_content()),
            (Event::GeneralRef(name), Some(text)) => {
                text.push_str(&quick_xml::escape::unescape(&format!("&{};", &*name)).map_err(damaged)?);
            }
            _ => {}
        }
        Ok(Node::Other)
    }

    /// The next child of the element that was opened at `depth`, or `None` once that is closed.
    pub(super) fn child<T>(&mut self, depth: usize, read: impl Fn(&BytesStart) -> Result<T>) -> Result<Option<T>> {
        while self.depth >= depth {
            let is_within = self.depth == depth;
            if let Node::Opening(tag) = self.next_within(None)?
                && is_within
            {
                return read(&tag).map(Some);
            }
        }
        Ok(None)
    }

    /// Appends the text of the element that was just opened.
    pub(super) fn text(&mut self, text: &mut String) -> Result<()> {
        let depth = self.depth;
        while self.depth >= depth {
            self.next_within(Some(text))?;
        }
        Ok(())
    }

    /// Lets `read` take whole elements from the bytes that are at hand. It returns the bytes that it left.
    ///
    /// An element must just have been closed: only then is the parser sure to have read nothing beyond.
    pub(super) fn shortcut(&mut self, read: impl FnOnce(&[u8]) -> Result<&[u8]>) -> Result<()> {
        let input = self.xml.get_mut().get_mut();
        let bytes = input.buffer().len() - read(input.buffer())?.len();
        input.consume(bytes);
        Ok(())
    }

    /// Reads to the end, which checks the checksum.
    pub(super) fn finish(self) -> Result<()> {
        io::copy(&mut self.xml.into_inner().into_inner(), &mut io::sink()).map(drop).map_err(damaged)
    }
}

/// The value of the attribute `name`, under any prefix.
pub(super) fn attribute(tag: &BytesStart, name: &str) -> Result<Option<String>> {
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute.map_err(damaged)?;
        if attribute.key.local_name().as_ref() == name && attribute.key.as_namespace_binding().is_none() {
            return Ok(Some(attribute.normalized_value(XmlVersion::Implicit1_0).map_err(damaged)?.into_owned()));
        }
    }
    Ok(None)
}
