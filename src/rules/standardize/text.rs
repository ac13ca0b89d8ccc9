//! Small pieces that several standardizers share.

use icu_normalizer::ComposingNormalizerBorrowed;

/// `text` in NFC, trimmed, with each run of whitespace as one space. `buffer` is used only if it is not so already.
pub(super) fn tidy<'a>(text: &'a str, buffer: &'a mut String) -> &'a str {
    let text = text.trim();
    let (mut is_tidy, mut after_space) = (true, false);
    for byte in text.bytes() {
        is_tidy &= (b' '..=b'~').contains(&byte) & !(after_space & (byte == b' '));
        after_space = byte == b' ';
    }
    if is_tidy {
        return text;
    }
    buffer.clear();
    for word in text.split_whitespace() {
        push_nfc(word, buffer);
        buffer.push(' ');
    }
    buffer.trim_end()
}

pub(super) fn push_nfc(text: &str, out: &mut String) {
    if text.is_ascii() {
        out.push_str(text);
    } else {
        out.extend(ComposingNormalizerBorrowed::new_nfc().normalize_iter(text.chars()));
    }
}

/// The lines of a data file, less its comments.
pub(super) fn data_lines(file: &str) -> impl Iterator<Item = &str> {
    file.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The entries of a data file whose lines read `STANDARD: SPELLING, SPELLING`, as (spelling, standard).
pub(super) fn spellings(file: &str) -> impl Iterator<Item = (&str, &str)> {
    let entries = data_lines(file).map(|line| line.split_once(':').unwrap_or((line, "")));
    entries.flat_map(|(standard, others)| {
        let others = others.split(',').map(str::trim).filter(|other| !other.is_empty());
        others.chain([standard]).map(move |spelling| (spelling, standard))
    })
}
