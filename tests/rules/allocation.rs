//! Once its buffers have grown, the engine leaves the heap alone.

#![allow(unsafe_code, reason = "counting allocations takes a global allocator")]

use std::alloc::{GlobalAlloc, Layout, System};

use tieout::rules::{Comparison, StringRule};

use super::*;

thread_local! {
    static ALLOCATIONS: std::cell::Cell<u64> = const { std::cell::Cell::new(0) };
}

struct Counting;

// SAFETY: every request goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the pointer came from `alloc` above, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_row_costs_no_allocation() {
    let yaml = r"
standardize: {name: titlecase}
cleanse: {log_limit: 1, rules: [{fields: [amount], condition: negative, action: positive}]}
normalization:
  name: [{op: concat, args: [name, '-', day]}, {op: upper}, {op: substr, args: [2]}, {op: map, args: [a, b]}]
  rate: [{op: div, args: [amount, 7]}, {op: add, args: [amount]}, {op: round, args: [2]}]
  day: [{op: date_format, args: [day, '%Y-%m-%d', '%d %b %Y']}]
row_filters: {rules: [{column: name, op: regex, pattern: '^x', case_insensitive: true}]}
";
    let mut rules = compile(yaml, "name|amount|day", pair()).unwrap();
    let string_rules: Vec<StringRule> =
        from_yaml(r"[case_insensitive, {regex_extract: {pattern: '-+(\d+)'}}]").unwrap();
    let mut comparison = Comparison::compile(&Cleanup::default(), &string_rules, None, true).unwrap();
    let (scratch, row) = (Bump::with_capacity(1 << 16), cells(&rules, "zoë|(12.50)|2026-03-02"));
    let mut cells = row.clone();
    let allocations = [1, 2, 3].map(|number| {
        let before = ALLOCATIONS.get();
        cells.copy_from_slice(&row);
        assert_eq!(rules.apply(&mut cells, &scratch, number).unwrap(), Fate::Kept);
        assert_eq!((comparison.clean(cells[0], &scratch).text, cells[3].text), ("2026.0", "14.29"));
        ALLOCATIONS.get() - before
    });
    assert!(matches!(allocations, [(1..), 0, 0]), "{allocations:?}");
}
