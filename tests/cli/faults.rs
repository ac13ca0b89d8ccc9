//! Each fault ends with its cause and a non-zero exit. An earlier result stays whole, and nothing else is left.
//!
//! No test races the run: it is held at a named pipe, or at a full standard output, while the fault is made.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use crate::common::{Folder, Ran, config, rows};

const EARLIER: &str = "an earlier result";

fn books_with_an_earlier_result(count: usize) -> Folder {
    let folder = Folder::with_books(count);
    folder.write("out.json", EARLIER).shell("mkfifo pipe; mkdir spill").exits(0);
    folder
}

#[track_caller]
fn assert_untouched(folder: &Folder) {
    assert_eq!(folder.read("out.json"), EARLIER);
    assert_eq!(folder.names(), ["bank.csv", "ledger.csv", "out.json", "pipe", "spill", "tieout.yaml"]);
    assert_eq!(fs::read_dir(folder.path("spill")).unwrap().count(), 0);
}

/// Tests that run in the background or under `nohup` ignore some signals, and would pass that on.
#[allow(unsafe_code)]
fn hearing_signals(mut command: Command) -> Command {
    // SAFETY: between fork and exec this calls only `signal`, which is async-signal-safe.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            libc::signal(libc::SIGHUP, libc::SIG_DFL);
            libc::signal(libc::SIGQUIT, libc::SIG_DFL);
            Ok(())
        });
    }
    command
}

/// A run that has opened its output and the bank's file, and has begun to copy the ledger from a pipe.
struct Held {
    child: Child,
    pipe: File,
}

impl Held {
    fn start(folder: &Folder, flags: &str) -> Held {
        let arguments = format!("reconcile --right-file pipe --spill-dir spill -o out.json --threads 1 {flags}");
        let child = hearing_signals(folder.command(&arguments)).spawn().unwrap();
        let mut pipe = File::options().write(true).open(folder.path("pipe")).unwrap();
        // More than a pipe holds, so that the run has read some of it by the time that this returns.
        pipe.write_all(rows(5_000).as_bytes()).unwrap();
        Held { child, pipe }
    }

    fn signal(self, folder: &Folder, name: &str) -> Ran {
        folder.shell(&format!("kill -s {name} {}", self.child.id())).exits(0);
        self.child.wait_with_output().unwrap().into()
    }

    fn release(self) -> Ran {
        drop(self.pipe);
        self.child.wait_with_output().unwrap().into()
    }
}

#[test]
fn a_signal_is_named_and_leaves_nothing() {
    for (name, code) in [("INT", 130), ("TERM", 143), ("HUP", 129), ("QUIT", 131), ("XCPU", 152)] {
        let folder = books_with_an_earlier_result(10);
        Held::start(&folder, "").signal(&folder, name).fails(code, &[&format!("SIG{name}")]);
        assert_untouched(&folder);
    }
    let folder = books_with_an_earlier_result(10);
    Held::start(&folder, "--agent").signal(&folder, "TERM").exits(143).says(&["\"exit_code\":143"]);
}

#[test]
#[cfg(target_os = "linux")]
fn even_sigkill_leaves_nothing() {
    let folder = books_with_an_earlier_result(10);
    assert_eq!(Held::start(&folder, "--rejects rejects.csv").signal(&folder, "KILL").code, None);
    assert_untouched(&folder);
}

#[test]
#[cfg(target_os = "linux")]
fn spill_files_are_private_and_have_no_name() {
    use std::os::unix::fs::MetadataExt;

    let folder = books_with_an_earlier_result(10);
    let held = Held::start(&folder, "");
    let spill = folder.path("spill").canonicalize().unwrap();
    let open = fs::read_dir(format!("/proc/{}/fd", held.child.id())).unwrap().map(|entry| entry.unwrap().path());
    let spilled = open.filter(|link| link.read_link().is_ok_and(|target| target.starts_with(&spill)));
    let found: Vec<_> =
        spilled.map(|link| link.metadata().unwrap()).map(|it| (it.nlink(), it.mode() & 0o777)).collect();
    assert!(!found.is_empty() && found.iter().all(|&found| found == (0, 0o600)), "{found:?}");
    assert_untouched(&folder);
    held.release().exits(0);
    assert_eq!(folder.read_json("out.json")["summary"]["matched"], 10);
}

#[test]
fn an_input_that_changes_fails_the_run() {
    let folder = books_with_an_earlier_result(10);
    let held = Held::start(&folder, "");
    folder.append("bank.csv", "2026-03-02,1.00,X,a\n");
    held.release().fails(1, &["bank.csv", "changed during the run"]);
    assert_untouched(&folder);
}

#[test]
fn an_input_that_shrinks_fails_the_run() {
    let folder = books_with_an_earlier_result(5_000);
    let held = Held::start(&folder, "");
    folder.write("bank.csv", rows(1));
    held.release().fails(1, &["shrank or changed during the run"]);
    assert_untouched(&folder);
}

#[test]
fn a_result_on_standard_output_is_not_finished_if_an_input_changes_meanwhile() {
    for format in ["json", "ndjson"] {
        let folder = Folder::with_books(2_000);
        let mut child = folder.command(&format!("reconcile --format {format}")).spawn().unwrap();
        let mut first = [0];
        child.stdout.as_mut().unwrap().read_exact(&mut first).unwrap();
        folder.append("ledger.csv", "2026-03-02,1.00,X,a\n");
        let ran = Ran::from(child.wait_with_output().unwrap()).exits(1).says(&["ledger.csv", "changed"]);
        assert!(!ran.stdout.ends_with("\n}\n") && !ran.stdout.contains("\"type\":\"summary\""), "{format}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_named() {
    let folder = Folder::with_books(10);
    folder.run("reconcile -o /dev/full").fails(1, &["/dev/full", "No space left"]);
    folder.shell("tieout reconcile > /dev/full").fails(1, &["standard output", "No space left"]);
}

#[test]
fn a_limit_on_file_size_is_named_for_the_result_and_for_spill_files() {
    let folder = books_with_an_earlier_result(5_000);
    folder.shell("ulimit -f 64; tieout reconcile -o out.json").fails(1, &["out.json", "too large"]);
    let staging = "ulimit -f 64; tieout reconcile --left-file - --spill-dir spill -o out.json < bank.csv";
    folder.shell(staging).fails(1, &["temporary file", "too large", "--spill-dir"]);
    assert_untouched(&folder);
}

#[test]
#[cfg(target_os = "linux")]
fn an_input_too_large_for_the_address_space_is_not_copied_in_vain() {
    let folder = books_with_an_earlier_result(5_000);
    File::options().write(true).open(folder.path("bank.csv")).unwrap().set_len(4 << 30).unwrap();
    let limited = "ulimit -v 1000000; ulimit -f 64; tieout reconcile -o out.json";
    folder.shell(limited).fails(1, &["bank.csv", "ulimit -v"]);
    assert_untouched(&folder);
}

#[test]
fn the_cap_on_temporary_files_holds() {
    let folder = books_with_an_earlier_result(100_000);
    folder.write("tieout.yaml", config("") + "index: {max_temp_disk_mb: 1, backend: partitioned, spill_dir: spill}");
    folder.run("reconcile --max-memory-mb 32 -o out.json").fails(1, &["max_temp_disk_mb"]);
    folder.shell("tieout reconcile --left-file - -o out.json < bank.csv").fails(1, &["max_temp_disk_mb"]);
    assert_untouched(&folder);
}

#[test]
fn an_unwritable_output_fails_before_any_input_is_opened() {
    let folder = books_with_an_earlier_result(1);
    // Nothing writes to the pipe, so a run that opened it would never end.
    for out in ["absent/out.json", "spill", "out.json/x", "absent/"] {
        folder.run(&format!("reconcile --left-file pipe -o {out}")).fails(1, &["cannot write", out]);
    }
    assert_untouched(&folder);
}

#[test]
fn too_small_a_budget_is_refused() {
    let folder = books_with_an_earlier_result(1);
    folder.run("reconcile --max-memory-mb 8 -o out.json").fails(2, &["8 MiB is too small", "--max-memory-mb"]);
    assert_untouched(&folder);
    folder.write("tieout.yaml", config("") + "index: {max_memory_mb: 8}");
    folder.run("reconcile --max-memory-mb 64").exits(0);
}
