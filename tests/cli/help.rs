//! Help, completions and the manual page.

use crate::common::Folder;

/// Every command, with its help. They are found in the help itself, so that a new one is covered.
fn helps(folder: &Folder, command: &str) -> Vec<(String, String)> {
    let help = folder.run(&format!("{command} --help")).exits(0).stdout;
    let listed = help.split("\n\n").filter_map(|section| section.strip_prefix("Commands:\n")).flat_map(str::lines);
    let names = listed.filter_map(|line| line[2..].split(' ').next()).filter(|name| !["", "help"].contains(name));
    let below: Vec<_> = names.flat_map(|name| helps(folder, &format!("{command} {name}"))).collect();
    [(command.to_owned(), help)].into_iter().chain(below).collect()
}

#[test]
fn every_command_has_an_example_and_is_in_the_manual_page() {
    let folder = Folder::new();
    let (helps, page) = (helps(&folder, ""), folder.run("man").exits(0).stdout);
    assert!(helps.iter().any(|(command, _)| command == " rules test"));
    for (command, help) in helps {
        let examples = help.split_once("Example").unwrap_or_else(|| panic!("{command} has no example")).1;
        assert!(examples.contains(&format!("tieout{command}")), "{command}");
        assert!(help.contains("Commands:") || page.contains(&format!(".SH \"TIEOUT{}\"", command.to_uppercase())));
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Folder::new().run(&format!("completions {shell}")).exits(0).stdout.contains("max-memory-mb"));
    }
}
