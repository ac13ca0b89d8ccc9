//! How a config meets the files' columns and cells.

use serde_json::json;

use crate::{Job, run};

#[test]
fn a_name_that_means_nothing_is_an_error_that_names_it() {
    let cases = [
        ("keys: [idd]", "RUNTIME_ERROR", "idd"),
        ("keys: [id]\ntolerance: {ammount: 1}", "RUNTIME_ERROR", "did you mean \"amount\""),
        ("keys: [id]\nstring_rules: {nome: [trim]}", "RUNTIME_ERROR", "nome"),
        ("keys: [id]\ncompare: {include_columns: [amount, x]}", "RUNTIME_ERROR", "\"x\""),
        ("keys: [id]\ncolumn_mapping: {amount: total}", "INVALID_COLUMN_MAPPING", "total"),
        ("keys: [id]\ncolumn_mapping: {total: amount}", "INVALID_COLUMN_MAPPING", "total"),
        ("keys: [id]\ncolumn_mapping: {name: amount}", "INVALID_COLUMN_MAPPING", "share a name"),
        ("keys: [id]\nfilters: {row_filters: {rules: [{column: kind, op: is_null}]}}", "INVALID_ROW_FILTERS", "kind"),
        ("keys: [id]\nnormalization: {name: [{op: upper, args: [nane]}]}", "RUNTIME_ERROR", "nane"),
        ("keys: [id]\nignore_colums: [name]", "CONFIG_VALIDATION_ERROR", "ignore_colums"),
    ];
    for (settings, code, words) in cases {
        run(settings, "id,name,amount\n1,a,5\n", "id,name,amount\n1,a,5\n").assert_fails(code, words);
    }
}

#[test]
fn damaged_input_is_an_error_with_its_place() {
    let cases = [
        ("id,v,v\n1,2,3\n", "s.csv:1: two columns are named \"v\""),
        ("id,v\n1,2\n2,3,4\n", "s.csv:3: "),
        ("id,v\n1,\"2\n", "s.csv:2: "),
        ("id,v\n4.41207E+15,2\n", "scientific notation"),
    ];
    for (source, words) in cases {
        run("keys: [id]", source, "id,v\n1,2\n").assert_fails("RUNTIME_ERROR", words);
    }
}

#[test]
fn columns_of_one_side_are_listed_and_never_pass_for_a_comparison() {
    let found = run("keys: [id]\nignore_columns: [c, gone]", "id,a,b,c\n1,2,3,4\n", "id,a,z\n1,2,3\n");
    assert_eq!(found.counts(), [0; 4]);
    assert_eq!(found.report["details"]["uncompared_columns"], json!({"source": ["b"], "target": ["z"]}));
    assert_eq!(found.report["warnings"].as_array().unwrap().len(), 3);

    run("keys: [id]", "id,a\n1,2\n", "id,z\n1,3\n").assert_fails("RUNTIME_ERROR", "no column is compared");
    let listed = "keys: [id]\ncompare: {include_columns: [a]}";
    run(listed, "id,a\n1,2\n", "id,z\n1,3\n").assert_fails("RUNTIME_ERROR", "only the source has \"a\"");
    assert_eq!(run("keys: [id]\ncompare: {include_columns: []}", "id,a\n1,2\n", "id,z\n1,3\n").counts(), [0; 4]);
}

#[test]
fn mapped_columns_may_swap_and_a_row_is_sorted_by_its_own_file_s_names() {
    let found = run("keys: [id]\ncolumn_mapping: {a: b, b: a}", "id,a,b\n1,x,y\n", "id,a,b\n1,y,x\n2,p,q\n");
    assert_eq!(found.counts(), [0, 1, 0, 0]);
    assert_eq!(found.report["samples"]["missing_in_source"][0]["row"].to_string(), r#"{"b":"p","a":"q"}"#);
}

#[test]
fn positional_names_need_no_padding_even_where_the_widths_differ() {
    let settings = "keys: [column0]\ncsv: {header: false}\ntolerance: {column1: 1}
normalization: {column2: [{op: upper, args: [column2]}]}";
    let found = run(settings, "1,5,a,3,4,5,6,7,8,x,extra\n", "1,6,A,3,4,5,6,7,8,y\n");
    assert_eq!(found.counts(), [0, 0, 1, 1]);
    assert_eq!(
        found.report["samples"]["value_mismatches"][0]["columns"],
        json!({"column09": {"source": "x", "target": "y"}})
    );
    assert_eq!(found.report["details"]["keys"], json!(["column00"]));
}

#[test]
fn a_failed_step_differs_even_from_the_same_text() {
    let double = "normalization: {v: [{op: mul, args: [v, 2]}]}";
    for settings in [format!("keys: [id]\n{double}"), format!("keys: [id]\n{double}\nsides: {{target: {{{double}}}}}")]
    {
        let found = run(&settings, "id,v\n1,n/a\n2,0\n3,?\n", "id,v\n1,n/a\n2,0.00\n3,?\n");
        assert_eq!(found.counts(), [0, 0, 2, 2]);
        assert!(found.stderr.contains("s.csv:2: normalization.v: \"n/a\" is not a number; this pipeline failed on 2"));
    }
    let in_key = format!("keys: [v]\n{double}");
    run(&in_key, "v\nn/a\n", "v\n2\n").assert_fails("RUNTIME_ERROR", "s.csv:2: normalization.v");
}

#[test]
fn a_side_s_standardizers_follow_the_job_s_on_one_column() {
    let differing = |job: &str, target: &str| {
        let settings = format!("keys: [id]\nstandardize: {job}\nsides: {{target: {{standardize: {target}}}}}");
        run(&settings, "id,v\n1,ab\n", "id,v\n1,abx\n").counts()[2]
    };
    assert_eq!(differing("{v: uppercase}", "{v: {strip: {pattern: X}}}"), 0);
    assert_eq!(differing("{v: uppercase}", "{v: {strip: {pattern: x}}}"), 1);
    let rule = |order: u8, config: &str| {
        format!("[{{attributeDefId: v, ruleType: standardize, executionOrder: {order}, ruleConfig: {{{config}}}}}]")
    };
    assert_eq!(
        differing(&rule(2, "standardizer: uppercase"), &rule(1, "standardizer: strip, options: {pattern: x}")),
        0
    );
}

#[test]
fn numbers_are_read_with_each_side_s_marks() {
    let sides = "keys: [id]\nsides: {source: {csv: {decimal: ',', thousands: '.'}}}";
    let (source, target) = ("id;v\n1;1.234,50\n2;1.000\n3;-0,5\n", "id,v\n1,1234.5\n2,1.000\n3,-.50\n");
    for settings in ["tolerance: {v: 0}", "normalization: {v: [{op: add, args: [v, 0]}]}"] {
        let found = run(&format!("{sides}\n{settings}"), source, target);
        assert_eq!(found.counts(), [0, 0, 1, 1]);
        assert_eq!(found.report["samples"]["value_mismatches"][0]["key"]["id"], "2");
    }
}

#[test]
fn the_short_cut_for_case_and_padding_respects_nulls_and_the_order_of_rules() {
    let differs = |settings: &str, source: &str, target: &str| {
        let settings = format!("keys: [id]\n{settings}");
        run(&settings, &format!("id,v\n1,{source}\n"), &format!("id,v\n1,{target}\n")).counts()[2] == 1
    };
    assert!(!differs("string_rules: {v: [case_insensitive]}", "Open ", "OPEN"));
    assert!(differs("string_rules: {v: [case_insensitive]}", "NULL", "Null"));
    assert!(differs("string_rules: {v: [{regex_extract: {pattern: 'A(.)'}}, case_insensitive]}", "Ab", "ab"));
    assert!(differs("compare: {normalize_nulls: [' -']}", " -", "-"));
    assert!(differs("compare: {trim_whitespace: false}", "a ", "a"));
}

#[test]
fn an_address_s_parts_count_only_where_they_are_named() {
    let (source, target) = ("id,at\n1,1 Elm Rd Reno NV 89501\n", "id,at\n1,2 Elm Road Reno NV 89501\n");
    let whole = run("keys: [id]\nstandardize: {at: [address]}", source, target);
    assert_eq!((whole.counts(), &whole.report["details"]["compared_columns"]), ([0, 0, 1, 1], &json!(["at"])));
    let part = run("keys: [id]\nstandardize: {at: [address]}\ncompare: {include_columns: [at.zip]}", source, target);
    assert_eq!((part.counts(), &part.report["details"]["compared_columns"]), ([0; 4], &json!(["at.zip"])));
}

#[test]
fn cleansing_counts_each_row_once_though_a_repeated_key_is_read_twice() {
    let settings =
        "keys: [id]\nduplicate_keys: pair\ncleanse: {rules: [{fields: [v], condition: empty, action: skip_row}]}";
    let found = run(settings, "id,v\n1,a\n1,a\n2,\n", "id,v\n1,a\n");
    assert_eq!(found.counts(), [1, 0, 0, 0]);
    let quality = &found.report["data_quality"]["source"];
    assert_eq!([&quality["rows_in"], &quality["rows_out"], &found.report["summary"]["source_rows"]], [3, 2, 2]);
    run(&settings.replace("skip_row", "error"), "id,v\n2,\n", "id,v\n").assert_fails("DATA_QUALITY", "s.csv:2");
}

#[test]
fn a_footer_is_passed_over_but_data_below_it_is_not() {
    let settings = "keys: [id]\ncsv: {footer_starts: Total}";
    let found = run(settings, "id,a,b\n1,x,2\n\nTotal,,2\nEnd of report\n", "id,a,b\n1,x,2\n");
    assert_eq!(found.counts(), [0; 4]);
    assert_eq!(found.report["details"]["skipped_rows"]["source"]["footer_rows"], 2);
    run(settings, "id,a,b\nTotalis,x,2\n", "id,a,b\n").assert_fails("RUNTIME_ERROR", "s.csv:2");
    run(settings, "id,a,b\nTotal,,2\nUmbra,y,\n", "id,a,b\n").assert_fails("RUNTIME_ERROR", "s.csv:3");
}

#[test]
fn a_side_may_be_json_or_several_files_in_different_orders() {
    let job = Job::new("", "", "");
    job.write("job.yaml", "type: tabular\nsource: part-*.csv\ntarget: t.json\nkeys: [id]\n");
    job.write("part-1.csv", "id,a,b\n1,x,y\n");
    job.write("part-2.csv", "id,b,a\n2,y,x\n3,y,z\n");
    job.write("t.json", r#"[{"id":1,"a":"x","b":"y"},{"id":2,"a":"x","b":"y"},{"id":3,"a":"x,","b":"y"}]"#);
    let expected = json!([{"line_number_source": 3, "line_number_target": 3, "key": {"id": "3"},
        "columns": {"a": {"source": "z", "target": "x,"}}}]);
    assert_eq!(job.run(&[]).report["samples"]["value_mismatches"], expected);
}
