//! `email`: one spelling for each mailbox, by what its provider is known to ignore.

use super::case::lowercase;

#[derive(Clone, Debug)]
pub(super) struct Email {
    strip_subaddress: bool,
    lowered: String,
}

impl Email {
    pub(super) fn new(strip_subaddress: bool) -> Email {
        Email { strip_subaddress, lowered: String::new() }
    }

    pub(super) fn standardize(&mut self, text: &str, out: &mut String) -> Option<()> {
        self.lowered.clear();
        lowercase(without_display_name(text.trim())?, &mut self.lowered);
        let (local, domain) = split_address(self.lowered.strip_prefix("mailto:").unwrap_or(&self.lowered))?;
        let untagged = || local.bytes().position(|byte| byte == b'+').map_or(local, |plus| &local[..plus]);
        let (local, domain) = match domain {
            "gmail.com" | "googlemail.com" => (untagged(), "gmail.com"),
            "icloud.com" | "me.com" | "mac.com" => (untagged(), "icloud.com"),
            "outlook.com" | "hotmail.com" | "live.com" | "proton.me" | "fastmail.com" => (untagged(), domain),
            _ => match domain.strip_suffix(".fastmail.com") {
                Some(user) if !user.contains(['.', '+']) => (user, "fastmail.com"),
                _ if self.strip_subaddress => (untagged(), domain),
                _ => (local, domain),
            },
        };
        if domain == "gmail.com" {
            out.extend(local.split(['.']));
        } else {
            out.push_str(local);
        }
        if out.is_empty() {
            return None;
        }
        out.push('@');
        out.push_str(domain);
        Some(())
    }
}

/// The address in `Name <address>`, or all of any other text. `None` for a list of addresses.
fn without_display_name(text: &str) -> Option<&str> {
    let Some(opened) = text.strip_suffix('>') else { return Some(text) };
    let (name, address) = opened.split_once('<')?;
    let (name, address) = (name.trim(), address.trim());
    // Mail programs repeat the address where they have no name. Any other address there is a second recipient.
    (!name.contains('@') || name.trim_matches(['"', '\'']).eq_ignore_ascii_case(address)).then_some(address)
}

/// The local part and the domain, if `address` is one well-formed address.
fn split_address(address: &str) -> Option<(&str, &str)> {
    const FORBIDDEN: [bool; 256] = {
        let (mut table, mut listed) = ([false; 256], b"\",:;<> \t\n\x0b\x0c\r".as_slice());
        while let [byte, rest @ ..] = listed {
            (table[*byte as usize], listed) = (true, rest);
        }
        table
    };
    let is_forbidden = address.bytes().fold(false, |found, byte| found | FORBIDDEN[usize::from(byte)]);
    if is_forbidden || (!address.is_ascii() && address.contains(char::is_whitespace)) {
        return None;
    }
    let at = memchr::memchr(b'@', address.as_bytes())?;
    let (local, domain) = (&address[..at], &address[at + 1..]);
    let (mut has_dot, mut is_malformed, mut after_dot) = (false, local.is_empty(), true);
    for byte in domain.bytes() {
        let is_dot = byte == b'.';
        is_malformed |= (byte == b'@') | (is_dot & after_dot);
        (has_dot, after_dot) = (has_dot | is_dot, is_dot);
    }
    (has_dot && !is_malformed && !after_dot).then_some((local, domain))
}
