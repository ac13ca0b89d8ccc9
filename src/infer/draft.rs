//! A config in the making: its settings, the questions still open, and its text.

use std::fmt::Write;

/// Stands for a value that is still to be chosen. No setting accepts it, so the config cannot be run by mistake.
const UNANSWERED: &str = "CHOOSE";

/// One line of a config.
#[derive(Clone, Debug)]
pub struct Setting {
    /// Such as `date_col`.
    pub key: &'static str,
    /// As YAML.
    pub value: String,
    /// Why, where that is not plain.
    pub comment: Option<String>,
}

impl Setting {
    /// A setting whose value is YAML already.
    pub fn new(key: &'static str, value: impl ToString) -> Setting {
        Setting { key, value: value.to_string(), comment: None }
    }

    /// A setting whose value is text.
    pub fn text(key: &'static str, text: &str) -> Setting {
        Setting::new(key, yaml_text(text))
    }

    pub(super) fn because(self, comment: impl Into<String>) -> Setting {
        Setting { comment: Some(comment.into()), ..self }
    }
}

/// One answer to a [`Question`].
#[derive(Clone, Debug)]
pub struct Choice {
    /// What it would mean.
    pub meaning: String,
    /// What it sets.
    pub settings: Vec<Setting>,
}

impl std::fmt::Display for Choice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let settings: Vec<String> = self.settings.iter().map(|one| format!("{}: {}", one.key, one.value)).collect();
        write!(f, "{} ({})", settings.join(", "), self.meaning)
    }
}

/// Something that the files do not tell.
#[derive(Clone, Debug)]
pub struct Question {
    /// The setting that is missing, if one would settle it.
    pub key: Option<&'static str>,
    /// What is unclear.
    pub text: String,
    /// The answers that fit the file. There may be none.
    pub choices: Vec<Choice>,
}

impl std::fmt::Display for Question {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let choices: Vec<String> = self.choices.iter().map(Choice::to_string).collect();
        write!(f, "{}{}{}", self.text, if choices.is_empty() { "" } else { "; set " }, choices.join(" or "))
    }
}

/// One source of a [`Draft`].
#[derive(Clone, Debug, Default)]
pub struct SourceDraft {
    /// Its name in the config.
    pub name: String,
    /// The path of its file.
    pub path: String,
    /// The file's columns.
    pub columns: Vec<String>,
    /// The keys of its `parser`.
    pub settings: Vec<Setting>,
    /// What must be answered before it can be run.
    pub questions: Vec<Question>,
    /// What is worth a look, but stops nothing.
    pub notes: Vec<String>,
}

impl SourceDraft {
    /// Adds a setting, or replaces the one with its key.
    pub fn set(&mut self, setting: Setting) {
        match self.settings.iter_mut().find(|own| own.key == setting.key) {
            Some(own) => *own = setting,
            None => self.settings.push(setting),
        }
    }

    pub(super) fn ask(&mut self, key: Option<&'static str>, text: String, choices: Vec<Choice>) {
        self.questions.push(Question { key, text, choices });
    }
}

/// A config for two files.
#[derive(Clone, Debug)]
pub struct Draft {
    /// Left, then right.
    pub sources: [SourceDraft; 2],
    /// The pair's keys, other than `left` and `right`.
    pub pair: Vec<Setting>,
}

impl Draft {
    /// The name of its one pair.
    pub fn pair_name(&self) -> String {
        format!("{}_to_{}", self.sources[0].name, self.sources[1].name)
    }

    /// The config's text.
    pub fn to_yaml(&self) -> String {
        let mut yaml = "version: 1\n\nsources:\n".to_owned();
        for source in &self.sources {
            let pattern = yaml_text(&as_pattern(&source.path));
            _ = write!(yaml, "  {}:\n    file_pattern: {pattern}\n    parser:\n", yaml_text(&source.name));
            source.settings.iter().for_each(|setting| write_setting(&mut yaml, 6, setting));
            for question in &source.questions {
                _ = writeln!(yaml, "      # {}", one_line(&question.text));
                question
                    .choices
                    .iter()
                    .for_each(|choice| _ = writeln!(yaml, "      #   {}", one_line(&choice.to_string())));
                question.key.into_iter().for_each(|key| write_setting(&mut yaml, 6, &Setting::new(key, UNANSWERED)));
            }
            source.notes.iter().for_each(|note| _ = writeln!(yaml, "      # {}", one_line(note)));
            yaml.push('\n');
        }
        _ = writeln!(yaml, "pairs:\n  {}:", yaml_text(&self.pair_name()));
        let sides = [Setting::text("left", &self.sources[0].name), Setting::text("right", &self.sources[1].name)];
        sides.iter().chain(&self.pair).for_each(|setting| write_setting(&mut yaml, 4, setting));
        yaml
    }
}

fn write_setting(yaml: &mut String, indent: usize, Setting { key, value, comment }: &Setting) {
    let comment = comment.as_deref().map(|comment| format!(" # {}", one_line(comment))).unwrap_or_default();
    _ = writeln!(yaml, "{:indent$}{key}: {value}{comment}", "");
}

fn is_unprintable(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Text from a file must not end the comment that it stands in.
fn one_line(text: &str) -> String {
    text.replace(is_unprintable, " ")
}

/// `text` as a YAML scalar: bare if it is plain words, else in quotes.
pub fn yaml_text(text: &str) -> String {
    let is_keyword = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"].contains(&&*text.to_lowercase());
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || " _./-".contains(letter));
    if is_plain
        && !is_keyword
        && text.starts_with(|first: char| first.is_alphabetic() || first == '/')
        && !text.ends_with(' ')
    {
        return text.to_owned();
    }
    let escaped = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        '\t' => "\\t".to_owned(),
        _ if is_unprintable(letter) => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

/// The pattern that matches this path alone.
fn as_pattern(path: &str) -> String {
    path.chars().flat_map(|letter| "*?[]\\".contains(letter).then_some('\\').into_iter().chain([letter])).collect()
}
