//! `html`. What needs a browser is in `scripts/check_reports.py`.

use super::Job;

#[test]
fn the_page_gives_the_verdict_and_keeps_markup_as_text() {
    let page = Job::plain().text("html");
    for part in ["9 exceptions to review", "-1,234.56", "Open money by date, EUR", "&lt;img src=x", "Same reference as"]
    {
        assert!(page.contains(part), "{part}");
    }
    assert!(!page.contains("<img") && !page.contains("http:") && !page.contains("https:"));
    assert_eq!(page.matches("</script>").count(), 1);

    let row = "2026-03-02,1.00,A,,EUR,0\n";
    assert!(Job::new(row, row, "").text("html").contains("Everything ties out"));
    assert!(Job::new(row, "", "result_mode: summary_only").text("html").contains("1 exception to review"));
}

#[test]
fn a_long_list_keeps_its_largest_items_and_says_so() {
    let row = |row: i32| format!("{}-03-02,-{}.00,K{row},,EUR,0\n", 1000 + row, row * 7 % 1200 + 1);
    let page = Job::new(&(0..1200).map(row).collect::<String>(), "", "").text("html");
    assert!(page.contains("The largest 1,000 are listed, and 200 left out."));
    assert!(page.contains(">-1,200.00<") && page.contains(">-201.00<") && !page.contains(">-200.00<"));
    assert_eq!(page.matches("<rect class=\"series0\"").count(), 12, "twelve hundred years are drawn by century");
}

#[test]
fn a_table_job_has_a_page_too() {
    let output = Job::table().run(&["run", "--format", "html", "--out", "-"]);
    let page = String::from_utf8(output.stdout).unwrap();
    for part in ["3 rows to review", "Mismatches by column", "&lt;b&gt;Bo&lt;/b&gt;", "Roma", "Graz"] {
        assert!(page.contains(part), "{part}");
    }
}
