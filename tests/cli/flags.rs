//! The flags of `reconcile` and `parse`, exit codes, and where the config is found.

use serde_json::json;

use crate::common::{Folder, HEADER, config, json_lines, rows, source};

#[test]
fn books_that_agree_end_quietly() {
    let ran = Folder::with_books(3).run("reconcile --fail-if-unmatched --fail-if-exceptions").exits(0);
    assert_eq!((&ran.json()["summary"]["matched"], ran.stderr.as_str()), (&json!(3), ""));
}

#[test]
fn fail_flags_change_only_the_exit_code() {
    let folder = Folder::with_books(2);
    folder.append("bank.csv", "2026-03-02,5.00,X,a\n").append("ledger.csv", "2026-03-02,6.00,X,a\n");
    let plain = folder.run("reconcile --fail-if-unmatched").exits(0);
    assert_eq!(folder.run("reconcile --fail-if-exceptions").exits(4).says(&["amount_diff=1"]).stdout, plain.stdout);

    folder.append("ledger.csv", "2026-03-02,7.00,Y,b\n");
    folder.run("reconcile --fail-if-unmatched -o out.json").exits(3).says(&["unmatched_right=1"]);
    assert_eq!(folder.read_json("out.json")["summary"]["unmatched_right"], 1);
    let both = "reconcile --fail-if-unmatched --fail-if-exceptions --result-mode summary_only --error-format json";
    let error = json_lines(&folder.run(both).exits(4).stderr).remove(0);
    assert_eq!((&error["code"], &error["diagnostic"]["code"]), (&json!("exceptions"), &json!("EXCEPTIONS_FOUND")));
    let details = &error["diagnostic"]["details"];
    let counts = ["unmatched_left", "unmatched_right", "amount_diff_count", "timing_diff_count", "exit_code"];
    assert_eq!(counts.map(|name| details[name].as_u64().unwrap()), [0, 1, 1, 0, 4]);
}

#[test]
fn the_config_is_the_flag_then_the_environment_then_the_usual_names() {
    let folder = Folder::new();
    folder.run("config validate").fails(2, &["tieout.yaml", "-c"]);
    let found = |arguments: &str, variables: &[(&str, &str)]| {
        let output = folder.command(arguments).envs(variables.iter().copied()).output().unwrap();
        String::from_utf8(output.stderr).unwrap().split(' ').next().unwrap().to_owned()
    };
    for name in ["reconify.yaml", "tieout.yaml"] {
        folder.write(name, config(""));
        assert_eq!(found("config validate", &[]), name);
    }
    folder.write("a", config("")).write("b", config("")).write("c", config(""));
    let both = [("RECONIFY_CONFIG", "a"), ("TIEOUT_CONFIG", "b")];
    assert_eq!(found("config validate", &both[..1]), "a");
    assert_eq!(found("config validate", &both), "b");
    assert_eq!(found("config validate -c c", &both), "c");
}

#[test]
fn validate_knows_both_dialects_and_lists_every_problem() {
    let folder = Folder::new();
    folder.write("job.yaml", "{type: tabular, source: a.csv, target: b.csv, keys: [id]}");
    folder.run("config validate job.yaml").exits(0).says(&["valid table job"]);
    folder.write("tieout.yaml", config(", multiplyer: 1").replace("right: ledger", "right: ledgr"));
    folder.run("config validate").fails(2, &["2 problems", "multiplier", "pairs.main.right"]);
    let error = json_lines(&folder.run("config validate --agent").exits(2).stderr).remove(0);
    assert_eq!(error["diagnostic"]["details"]["errors"][1]["path"], "pairs.main.right");
}

#[test]
fn a_wrong_flag_is_a_usage_error_in_either_format() {
    let folder = Folder::with_books(1);
    for flags in ["--format pdf", "--result-mode some", "--progress-every 0", "--heartbeat-every 0s", "--outt x"] {
        folder.run(&format!("reconcile {flags}")).exits(2);
        let error =
            json_lines(&folder.run(&format!("reconcile {flags} --error-format=json")).exits(2).stderr).remove(0);
        assert_eq!(error["diagnostic"]["code"], "USAGE_ERROR", "{flags}");
    }
    folder.run("reconcile --pair mian").fails(2, &["did you mean \"main\""]);
    folder.run("reconcile --pair mian --agent --error-format text").fails(2, &["mian"]);
}

#[test]
fn flags_with_nothing_to_do_are_accepted() {
    let folder = Folder::with_books(2);
    let flags = "--deterministic --max-token-buffer 5 --partition-queue-capacity 1 --partition-max-chunk-mb 2";
    let ran = folder.run(&format!("reconcile {flags} --partition-workers 0")).exits(0);
    assert_eq!(ran.stdout, folder.run("reconcile").stdout);
}

#[test]
fn the_result_mode_is_the_flag_then_the_pair_then_the_agent_default() {
    let folder = Folder::with_books(1);
    let mode = |flags: &str| {
        let lines = json_lines(&folder.run(&format!("reconcile --agent {flags}")).exits(0).stdout);
        lines.last().unwrap()["data"]["result_mode"].clone()
    };
    assert_eq!(mode(""), "exceptions_only");
    folder.write("tieout.yaml", config("").replace("2d", "2d, result_mode: summary_only"));
    assert_eq!(mode(""), "summary_only");
    assert!(mode("--result-mode all").is_null());
}

#[test]
fn the_format_is_the_flag_then_the_extension() {
    let folder = Folder::with_books(1);
    folder.run("reconcile -o out.CSV").exits(0);
    assert!(folder.read("out.CSV").starts_with("type,left_id,"));
    folder.run("reconcile -o out.CSV --format table").exits(0);
    assert!(folder.read("out.CSV").starts_with("TYPE "));
}

#[test]
fn file_flags_replace_the_patterns() {
    let folder = Folder::with_books(1);
    folder.write("day=3/a[1].csv", rows(4)).write("five.csv", rows(5));
    let summary =
        &folder.shell("tieout reconcile --left-file - --right-file 'day=3/a[1].csv' < five.csv").json()["summary"];
    assert_eq!((&summary["total_left"], &summary["total_right"]), (&json!(5), &json!(4)));
    folder.run("reconcile --left-file - --right-file -").fails(2, &["only one", "standard input"]);
    folder.run("reconcile --right-file five.csv --right-file ledger=five.csv").fails(2, &["twice"]);
}

#[test]
fn among_several_counterparts_a_file_needs_a_name() {
    let folder = Folder::with_books(3);
    let config = config("").replace("pairs:", &(source("cards", "") + "pairs:"));
    folder.write("tieout.yaml", config.replace("right: ledger", "rights: [ledger, cards]")).write("x.csv", rows(2));
    folder.run("reconcile --right-file x.csv").fails(2, &["NAME=PATH", "ledger, cards"]);
    let result = folder.run("reconcile --right-file cards=bank.csv --right-file ledger=x.csv").exits(0).json();
    assert_eq!(["ledger", "cards"].map(|name| result["by_source"][name]["matched"].clone()), [2, 1]);
}

#[test]
fn rejected_rows_need_a_file_and_count_as_exceptions() {
    let folder = Folder::with_books(2);
    folder.write("tieout.yaml", config(", on_bad_row: reject")).append("bank.csv", "2026-03-02,lots,R9,x\n");
    for command in ["reconcile", "parse --source bank"] {
        folder.run(command).fails(2, &["--rejects"]);
        folder
            .write("bad.csv", "")
            .run(&format!("{command} --rejects bad.csv"))
            .exits(0)
            .says(&["warning: ", "bad.csv"]);
        assert!(folder.read("bad.csv").contains("lots"), "{command}");
    }
    folder.run("reconcile --rejects bad.csv --fail-if-unmatched").exits(0);
    folder.run("reconcile --rejects bad.csv --fail-if-exceptions").exits(4).says(&["rejected=1"]);
}

#[test]
fn parse_prints_transactions_and_counts_them() {
    let folder = Folder::with_books(2);
    let lines = json_lines(&folder.run("parse --source bank").exits(0).says(&["parsed 2"]).stdout);
    assert_eq!((&lines[1]["id"], &lines[1]["amount"]), (&json!("bank-2"), &json!(250)));
    folder.write("empty.csv", HEADER);
    assert_eq!(folder.run("parse --source bank --file empty.csv --format json").json(), json!([]));
    folder.run("parse --source bank --file absent.csv").fails(2, &["absent.csv"]);
    folder.run("parse --source bank -o bank.csv").fails(2, &["overwrite"]);
}

#[test]
fn a_thousand_files_need_few_descriptors() {
    let folder = Folder::with_books(1000);
    folder.write("tieout.yaml", config("").replace("bank.csv", "days/*.csv"));
    for (number, row) in rows(1000).lines().skip(1).enumerate() {
        folder.write(&format!("days/{number:04}.csv"), format!("{HEADER}{row}\n"));
    }
    let result = folder.shell("ulimit -n 256; tieout reconcile --audit --result-mode summary_only").exits(0).json();
    assert_eq!(result["summary"]["matched"], 1000);
    assert_eq!(result["run_info"]["files"]["bank"].as_array().unwrap().len(), 1000);
}
