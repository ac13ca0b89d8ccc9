//! `tieout run`: formats, outputs, error reports and the examples.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::{Job, run};

fn sample_job() -> Job {
    let settings = "keys: [id]\nfilters: {exclude_keys: [{id: 9}]}";
    Job::new(settings, "id,né,v\n1,Zoë 𝄞,-5.0\n2,a,1\n9,x,\n", "id,né,v\n1,=1+1,-5.1\n3,\"b,\"\"c\",\n")
}

#[test]
fn the_json_report_is_indented_ascii_with_its_members_in_order() {
    let job = sample_job();
    let found = job.run(&[]);
    let hash = found.report["config_hash"].as_str().unwrap();
    assert_eq!(found.stdout, format!("Loaded config: tabular\nReport written to report.json (config_hash={hash})\n"));
    let pretty = format!("{:#}\n", found.report).replace('é', "\\u00e9").replace('ë', "\\u00eb");
    assert_eq!(job.read("report.json"), pretty.replace('𝄞', "\\ud834\\udd1e"));
    let members: Vec<&String> = found.report.as_object().unwrap().keys().collect();
    assert_eq!(members, ["type", "version", "generated_at", "config_hash", "summary", "details", "samples"]);
}

#[test]
fn csv_has_a_line_for_each_cell_and_guards_formulas_but_not_numbers() {
    let job = sample_job();
    assert_eq!(job.run(&["--out", "d.csv"]).code, 1);
    let expected = "type,line_number_source,line_number_target,key.id,column,source,target,reason
missing_in_target,2,,2,,,,
missing_in_source,,2,3,,,,
value_mismatch,1,1,1,né,Zoë 𝄞,'=1+1,
value_mismatch,1,1,1,v,-5.0,-5.1,
excluded,3,,9,,,,exclude_keys
";
    assert_eq!(job.read("d.csv"), expected);
}

#[test]
fn ndjson_on_standard_output_holds_what_json_does() {
    let job = sample_job();
    let (report, found) = (job.run(&[]).report, job.run(&["--out", "-", "--format", "ndjson"]));
    assert!(found.stderr.starts_with("Loaded config: tabular\n"));
    let lines: Vec<Value> = found.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let samples = report["samples"].as_object().unwrap().values().map(|list| &list[0]);
    assert!(lines[..4].iter().map(|line| &line["data"]).eq(samples));
    assert_eq!(
        (lines.len(), &lines[4]["type"], &lines[4]["data"]["details"]),
        (5, &json!("summary"), &report["details"])
    );
}

#[test]
fn an_error_replaces_the_last_report() {
    let job = sample_job();
    assert_eq!(job.run(&[]).code, 1);
    fs::remove_file(job.path("t.csv")).unwrap();
    let absent = job.run(&[]);
    absent.assert_fails("RUNTIME_ERROR", "t.csv");
    assert_eq!(
        (&absent.report["details"]["keys"], &absent.report["samples"]["excluded"]),
        (&json!(["id"]), &json!([]))
    );

    job.write("job.yaml", "type: [");
    let broken = job.run(&[]);
    broken.assert_fails("CONFIG_VALIDATION_ERROR", "job.yaml");
    assert_eq!((broken.stdout.as_str(), &broken.report["samples"]), ("", &json!([])));
}

#[test]
fn no_report_replaces_an_input_even_if_the_config_is_broken() {
    for settings in ["keys: [id]", "keys: [absent]", "keys: []", "keys: ["] {
        let job = Job::new(settings, "id\n1\n", "id\n1\n");
        for input in ["s.csv", "t.csv", "job.yaml"] {
            let before = job.read(input);
            assert_eq!(job.run(&["--out", input, "--format", "json"]).code, 2);
            assert_eq!(job.read(input), before);
        }
    }
}

#[test]
fn repeated_keys_name_the_lowest_five_of_the_source() {
    let rows: String = (0..16).rev().map(|row| format!("k{}\n", row % 8)).collect();
    let found = run("keys: [id]", &format!("id\n{rows}"), "id\nk0\nz\nz\n");
    found.assert_fails(
        "DUPLICATE_KEYS",
        "s.csv:17: the source has 8 duplicate keys: id=\"k0\" (rows 8 and 16), id=\"k1\"",
    );
    assert!(found.stderr.contains("k4") && !found.stderr.contains("k5"));
}

#[test]
fn without_samples_the_counts_stay() {
    let found = run("keys: [id]\noutput: {include_row_samples: false}", "id,v\n 1,a\n2,a\n", "id,v\n1,b\n3,a\n");
    assert_eq!(found.counts(), [1; 4]);
    assert!(found.report["samples"].as_object().unwrap().values().all(|list| *list == json!([])));
}

#[test]
fn paths_start_at_the_working_directory_and_the_error_says_so() {
    let (job, elsewhere) = (sample_job(), tempfile::TempDir::new().unwrap());
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_tieout"));
    let done = command.arg("run").arg(job.path("job.yaml")).current_dir(&elsewhere).output().unwrap();
    assert_eq!(done.status.code(), Some(2));
    assert!(String::from_utf8(done.stderr).unwrap().contains("start at the working directory"));
}

#[test]
fn progress_names_the_stages() {
    let stderr = sample_job().run(&["--progress"]).stderr;
    assert!(["right_index", "left_match", "finalization"].iter().all(|stage| stderr.contains(stage)), "{stderr}");
}

#[test]
fn the_examples_find_what_the_manual_shows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = fs::read_to_string(root.join("docs/tables.md")).unwrap();
    for example in ["migration", "customer-master"] {
        let job = Job::new("", "", "");
        for file in fs::read_dir(root.join("examples").join(example)).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), job.0.path().join(file.file_name())).unwrap();
        }
        let found = job.run(&["--out", "-", "--format", "csv"]);
        assert!(found.code == 1 && !found.stderr.contains("warning"), "{}", found.stderr);
        assert!(manual.contains(&format!("\n{}```", found.stdout)), "{}", found.stdout);
    }
}
