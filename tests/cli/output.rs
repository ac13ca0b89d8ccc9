//! What `--out` may be, and what it keeps.

use std::fs::{self, Permissions};
use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::common::{Folder, Ran, rows};

#[test]
fn an_input_or_the_config_is_never_overwritten_under_any_name() {
    let folder = Folder::with_books(2);
    symlink("bank.csv", folder.path("soft")).unwrap();
    fs::hard_link(folder.path("ledger.csv"), folder.path("hard")).unwrap();
    for flag in ["--out", "--rejects", "--progress-out"] {
        for name in ["./bank.csv", "tieout.yaml", "soft", "hard"] {
            folder.run(&format!("reconcile {flag} {name}")).fails(2, &[]);
        }
    }
    folder.shell("tieout reconcile >> bank.csv").fails(2, &["overwrite bank.csv"]);
    folder.shell("tieout reconcile --left-file - -o bank.csv < bank.csv").fails(2, &["overwrite"]);
    assert_eq!([folder.read("bank.csv"), folder.read("ledger.csv")], [rows(2), rows(2)]);
}

#[test]
fn two_outputs_cannot_share_a_file() {
    let folder = Folder::with_books(1);
    for flags in ["-o a --rejects ./a", "-o a --progress-out a", "--rejects -", "--rejects /dev/stdout"] {
        folder.run(&format!("reconcile {flags}")).fails(2, &["two outputs"]);
    }
    assert!(!folder.path("a").exists());
}

#[test]
fn a_replaced_file_keeps_its_mode_and_a_new_one_follows_the_umask() {
    let folder = Folder::with_books(1);
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
    fs::set_permissions(folder.write("old.json", "").path("old.json"), Permissions::from_mode(0o640)).unwrap();
    folder.shell("umask 022; tieout reconcile -o old.json; umask 077; tieout reconcile -o new.json").exits(0);
    assert_eq!((mode("old.json"), mode("new.json")), (0o640, 0o600));
    assert_eq!(folder.read("old.json"), folder.read("new.json"));
    assert_eq!(folder.names(), ["bank.csv", "ledger.csv", "new.json", "old.json", "tieout.yaml"]);
}

#[test]
fn a_symbolic_link_is_followed_even_to_a_file_that_is_not_there_yet() {
    let folder = Folder::with_books(1);
    folder.write("results/keep", "");
    symlink("results/march.json", folder.path("latest.json")).unwrap();
    for _ in 0..2 {
        folder.run("reconcile -o latest.json").exits(0);
        assert!(folder.path("latest.json").is_symlink());
        assert_eq!(folder.read_json("results/march.json")["pair"], "main");
    }
}

#[test]
fn devices_and_pipes_are_written_directly() {
    let folder = Folder::with_books(1);
    let result = folder.run("reconcile").stdout;
    assert_eq!(folder.run("reconcile -o /dev/null").exits(0).stdout, "");
    assert_eq!(folder.shell("mkfifo pipe; cat pipe & tieout reconcile -o pipe > /dev/null; wait").stdout, result);
    folder.write("log", "before\n").shell("tieout reconcile -o /dev/stdout >> log").exits(0);
    assert_eq!(folder.read("log"), format!("before\n{result}"));
    for redirected in ["/dev/fd/3 3>> log", "/dev/stderr 2>> log"] {
        folder.write("log", "before\n").shell(&format!("tieout reconcile -o {redirected}")).exits(0);
        assert!(folder.read("log").starts_with(&format!("before\n{result}")), "{redirected}");
    }
}

#[test]
fn a_descriptor_is_shared_with_the_shell_and_must_come_from_it() {
    let folder = Folder::with_books(1);
    folder.shell("{ echo head >&3; tieout reconcile --format csv -o /dev/fd/3; echo tail >&3; } 3> log").exits(0);
    let log = folder.read("log");
    assert!(log.starts_with("head\ntype,") && log.ends_with(",\ntail\n"), "{log}");

    folder.shell("tieout reconcile -o /dev/fd/3 3< log").fails(1, &["not open for writing"]);
    for number in 3..6 {
        let command = format!("exec {number}>&-; tieout reconcile -o log --rejects /dev/fd/{number}");
        folder.shell(&command).fails(1, &["not open for writing"]);
    }
    folder.shell("exec 3>&-; tieout reconcile --progress-out /dev/fd/3").fails(1, &["not open for writing"]);
    assert_eq!(folder.read("log"), log);

    folder.shell("ln -s /dev/fd/3 link; tieout reconcile -o link 3>> log").exits(0);
    assert!(folder.read("log").starts_with(&format!("{log}{{")));
}

#[test]
#[cfg(target_os = "linux")]
fn a_replaced_file_keeps_its_access_control_list_or_its_lack_of_one() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};

    const ACCESS: &str = "system.posix_acl_access";
    // Entries of tag, rights and id: the owner and user 4242 may read and write, the group and others nothing.
    let entries = [(1, 6, !0), (2, 6, 4242), (4, 0, !0), (16, 6, !0), (32, 0, !0)];
    let words = entries.into_iter().flat_map(|(tag, rights, id): (u32, u32, u32)| [tag | rights << 16, id]);
    let list: Vec<u8> = [2].into_iter().chain(words).flat_map(u32::to_le_bytes).collect();
    let folder = Folder::with_books(1);
    folder.write("listed", "").write("plain", "");
    if setxattr(folder.path("listed"), ACCESS, &list, XattrFlags::empty()).is_err() {
        return eprintln!("skipped: the file system has no access control lists");
    }
    let list_after_run = |name| {
        folder.run(&format!("reconcile -o {name}")).exits(0);
        let mut found = [0; 256];
        getxattr(folder.path(name), ACCESS, &mut found[..]).ok().map(|bytes| found[..bytes].to_vec())
    };
    assert_eq!(list_after_run("listed").as_ref(), Some(&list));
    setxattr(folder.path("."), "system.posix_acl_default", &list, XattrFlags::empty()).unwrap();
    assert_eq!(list_after_run("plain"), None);
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_that_is_a_mount_point_is_written_in_place() {
    let folder = Folder::with_books(1);
    folder.write("result", "long ".repeat(9_000)).write("log", "earlier").write("a", "").write("b", "");
    let mounted = |then| {
        folder.shell(&format!("unshare -rm sh -c 'mount --bind result a && mount --bind log b && {then}' \"$0\""))
    };
    if mounted("true").code != Some(0) {
        return eprintln!("skipped: this process may not have mounts of its own");
    }
    let names = folder.names();
    mounted("\"$0\" reconcile -o a --progress-out b").exits(0);
    assert_eq!(folder.read_json("result")["summary"]["matched"], 1);
    assert!(!crate::common::json_lines(&folder.read("log")).is_empty());
    assert_eq!(folder.names(), names);
}

#[test]
fn a_closed_pipe_ends_quietly_and_keeps_the_verdict() {
    let folder = Folder::with_books(2_000);
    folder.append("bank.csv", "2026-03-02,1.00,X,a\n");
    for (arguments, code) in [("reconcile", 0), ("parse --source bank", 0), ("reconcile --fail-if-unmatched", 3)] {
        let mut child = folder.command(arguments).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let ran = Ran::from(child.wait_with_output().unwrap()).exits(code);
        assert_eq!(ran.stderr.is_empty(), code == 0, "{}", ran.stderr);
    }
}
