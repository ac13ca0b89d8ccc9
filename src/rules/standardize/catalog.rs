//! The table of standardizers and their options. Configs are checked against it, and it is printed for users.

use super::Step;
use super::date::Date;
use super::email::Email;
use super::phone::Phone;
use super::strip::Strip;
use crate::error::{choices, quoted};
use crate::{Error, Result};

/// One standardizer, as users see it.
#[derive(Debug)]
pub struct StandardizerInfo {
    /// The name in a config.
    pub name: &'static str,
    /// What it does, in one line.
    pub description: &'static str,
    /// The options it takes.
    pub options: &'static [OptionInfo],
    build: fn(&Options) -> Result<Step>,
}

/// One option of a standardizer.
#[derive(Debug)]
pub struct OptionInfo {
    /// The name in a config.
    pub name: &'static str,
    /// What it sets, in one line.
    pub description: &'static str,
    /// Whether a rule must give it.
    pub required: bool,
    /// The value where a rule gives none.
    pub default: Option<&'static str>,
}

/// Every standardizer.
pub static STANDARDIZERS: &[StandardizerInfo] = &[
    StandardizerInfo {
        name: "uppercase",
        description: "All capitals, by the full Unicode mapping",
        options: &[],
        build: |_| Ok(Step::Uppercase),
    },
    StandardizerInfo {
        name: "lowercase",
        description: "All small letters, by the full Unicode mapping",
        options: &[],
        build: |_| Ok(Step::Lowercase),
    },
    StandardizerInfo {
        name: "titlecase",
        description: "A capital at the start of each word, small letters elsewhere",
        options: &[],
        build: |_| Ok(Step::Titlecase),
    },
    StandardizerInfo {
        name: "sentencecase",
        description: "A capital at the start of each sentence, small letters elsewhere",
        options: &[],
        build: |_| Ok(Step::Sentencecase),
    },
    StandardizerInfo {
        name: "strip",
        description: "Deletes every match of a regular expression",
        options: &[OptionInfo {
            name: "pattern",
            description: "What to delete, in the syntax of Rust's regex crate",
            required: true,
            default: None,
        }],
        build: |options| Strip::new(options.get("pattern").unwrap_or_default()).map(Step::Strip),
    },
    StandardizerInfo {
        name: "unicode_fold",
        description: "Plain letters and punctuation in place of accented, wide and typographic ones",
        options: &[],
        build: |_| Ok(Step::UnicodeFold),
    },
    StandardizerInfo {
        name: "name",
        description: "A person's or company's name, capitalized, with abbreviations written out",
        options: &[],
        build: |_| Ok(Step::Name(Default::default())),
    },
    StandardizerInfo {
        name: "nickname_expand",
        description: "The given name in full, where a nickname stands for only one",
        options: &[],
        build: |_| Ok(Step::Nickname(Default::default())),
    },
    StandardizerInfo {
        name: "email",
        description: "The bare address in small letters, less the tags and dots that its provider ignores",
        options: &[OptionInfo {
            name: "strip_subaddress",
            description: "Cut a +tag on every domain",
            required: false,
            default: Some("false"),
        }],
        build: |options| Ok(Step::Email(Email::new(options.flag("strip_subaddress")?))),
    },
    StandardizerInfo {
        name: "phone",
        description: "A telephone number in E.164 form, such as +12025550123",
        options: &[OptionInfo {
            name: "default_country",
            description: "The country of numbers with no +, as two letters such as US",
            required: false,
            default: None,
        }],
        build: |options| Phone::new(options.get("default_country")).map(Step::Phone),
    },
    StandardizerInfo {
        name: "date",
        description: "A date as YYYY-MM-DD, with its time of day if it has one",
        options: &[OptionInfo {
            name: "locale",
            description: "Whether day or month comes first, such as en-US or de-DE",
            required: false,
            default: None,
        }],
        build: |options| Date::new(options.get("locale")).map(Step::Date),
    },
    StandardizerInfo {
        name: "address_line",
        description: "A US street line in capitals, with abbreviations written out",
        options: &[],
        build: |_| Ok(Step::AddressLine(Default::default())),
    },
    StandardizerInfo {
        name: "address",
        description: "A whole US address in one form, and its parts as further columns",
        options: &[],
        build: |_| Ok(Step::Address(Default::default())),
    },
];

/// Finds the standardizer called `name` and sets it up.
pub(super) fn build(name: &str, given: &[(String, String)]) -> Result<(&'static str, Step)> {
    let Some(info) = STANDARDIZERS.iter().find(|info| info.name == name) else {
        let help = choices(name, "standardizers", STANDARDIZERS.iter().map(|info| info.name));
        return Err(Error::config(format!("unknown standardizer {}", quoted(name))).with_help(help));
    };
    let options = Options { known: info.options, given };
    let step = options.check().and_then(|()| (info.build)(&options));
    Ok((info.name, step.map_err(|error| error.within(format_args!("standardizer {name}")))?))
}

/// The options of one rule, with their values as written.
struct Options<'a> {
    known: &'static [OptionInfo],
    given: &'a [(String, String)],
}

impl Options<'_> {
    fn check(&self) -> Result<()> {
        for (position, (name, _)) in self.given.iter().enumerate() {
            if !self.known.iter().any(|option| option.name == name) {
                let help = choices(name, "options", self.known.iter().map(|option| option.name));
                return Err(Error::config(format!("unknown option {}", quoted(name))).with_help(help));
            }
            if self.given[..position].iter().any(|(earlier, _)| earlier == name) {
                return Err(Error::config(format!("option {name} is given twice")).with_help("remove one"));
            }
        }
        match self.known.iter().find(|option| option.required && self.get(option.name).is_none()) {
            Some(OptionInfo { name, description, .. }) => {
                Err(Error::config(format!("option {name} is required")).with_help(format!("{name}: {description}")))
            }
            None => Ok(()),
        }
    }

    fn get(&self, name: &str) -> Option<&str> {
        let given = self.given.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_str());
        given.or_else(|| self.known.iter().find(|option| option.name == name)?.default)
    }

    fn flag(&self, name: &str) -> Result<bool> {
        let value = self.get(name).unwrap_or_default();
        value.to_ascii_lowercase().parse().map_err(|_| {
            let help = choices(value, "values", ["true", "false"]);
            Error::config(format!("{name} cannot be {}", quoted(value))).with_help(help)
        })
    }
}
