//! `strip`: deletes every match of a regular expression, in one pass.

use regex::Regex;
use regex_syntax::hir::{Hir, HirKind};

use crate::error::quoted;
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub(super) struct Strip {
    regex: Regex,
    /// Which ASCII characters go, if the pattern judges each character alone. A search costs far more than this.
    deletes_ascii: Option<Box<[bool; 128]>>,
}

impl Strip {
    pub(super) fn new(pattern: &str) -> Result<Strip> {
        if pattern.is_empty() {
            return Err(Error::config("pattern is empty").with_help(r"give what to delete, such as '\D'"));
        }
        let regex = Regex::new(pattern).map_err(|cause| {
            Error::config(format!("pattern {} is not a regular expression: {cause}", quoted(pattern)))
                .with_help("use the syntax of Rust's regex crate, in single quotes")
        })?;
        let deletes = |byte: usize| {
            regex.find(char::from(byte as u8).encode_utf8(&mut [0; 4])).is_some_and(|found| !found.is_empty())
        };
        let by_character = regex_syntax::parse(pattern).is_ok_and(|parsed| judges_each_character_alone(&parsed));
        Ok(Strip { deletes_ascii: by_character.then(|| Box::new(std::array::from_fn(deletes))), regex })
    }

    pub(super) fn standardize(&self, text: &str, out: &mut String) {
        match &self.deletes_ascii {
            Some(deletes) if text.is_ascii() => {
                for byte in text.bytes().map(|byte| byte & 0x7f).filter(|&byte| !deletes[usize::from(byte)]) {
                    out.push(char::from(byte));
                }
            }
            _ => out.extend(self.regex.split(text)),
        }
    }
}

/// True of `\D`, `-`, `[ -]+` and the like.
fn judges_each_character_alone(pattern: &Hir) -> bool {
    match pattern.kind() {
        HirKind::Class(_) => true,
        HirKind::Literal(literal) => literal.0.len() == 1,
        HirKind::Capture(group) => judges_each_character_alone(&group.sub),
        HirKind::Repetition(run) => run.min <= 1 && run.greedy && judges_each_character_alone(&run.sub),
        _ => false,
    }
}
