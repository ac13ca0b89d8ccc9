//! What the two config targets share.

use std::fmt::Debug;
use std::path::Path;

use tieout::config::Dialect;
use tieout::source::Files;
use tieout::{Document, ErrorKind, Resources, Result, Workspace};

/// Compiles `text`, and checks what holds for a config of either dialect.
pub fn compile<T>(text: &str, dialect: Dialect, compile: fn(&Document) -> Result<T>) -> Option<T> {
    let parse = |text: &str| Document::parse(text, Path::new(""));
    let document = parse(text).inspect_err(|error| assert_eq!(error.kind(), ErrorKind::Config)).ok()?;
    let compiled = compile(&document);
    if document.dialect() == Some(dialect) {
        assert_eq!(compiled.is_ok(), document.check().problems.is_empty(), "validating and loading disagree");
    }
    match &compiled {
        Ok(_) => {
            let commented = parse(&format!("# A comment\n{}", text.trim_start_matches('\u{feff}'))).unwrap();
            assert_eq!(commented.hash(), document.hash());
            let longer = parse(&format!("{text}\nno_such_key: 1\n"));
            assert!(longer.and_then(|longer| compile(&longer)).is_err(), "an unknown key is ignored");
        }
        // A message may begin by quoting the config.
        Err(_) if text.contains("problems") => {}
        Err(error) => assert!(!error.message().starts_with("0 problems"), "a refusal gives no reason"),
    }
    compiled.ok()
}

/// One of the two files on which every config runs, whichever it names: the fuzzer must not choose paths.
pub fn fixture(side: usize) -> Files {
    Files::Path(Path::new(env!("CARGO_MANIFEST_DIR")).join(["fixtures/left.csv", "fixtures/right.csv"][side]))
}

/// A job may refuse its files, but never fail, and must end the same way in memory and spilled.
pub fn run_both_ways<T: PartialEq + Debug>(run: impl Fn(&Workspace) -> Result<T>) {
    let [in_memory, spilled] = [(1, None), (2, Some(512))].map(|(threads, toy_bytes)| {
        let resources = Resources { threads: Some(threads), toy_bytes, ..Resources::default() };
        run(&Workspace::new(&resources).unwrap()).map_err(|error| {
            assert_ne!(error.kind(), ErrorKind::Failed, "{error}");
            error.to_string()
        })
    });
    assert_eq!(in_memory, spilled);
}
