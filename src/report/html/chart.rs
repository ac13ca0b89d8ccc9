//! Bar charts as inline SVG. Floats only place the bars; every figure that is printed is exact.

use super::markup::{clipped, escaped};
use crate::report::view::{Tally, Tone, Value};

const WIDTH: f64 = 540.0;

/// Amounts in three series, stacked for each of some periods.
pub(crate) struct StackChart {
    pub title: String,
    pub series: [String; 3],
    pub decimals: u32,
    pub stacks: Vec<Stack>,
}

pub(crate) struct Stack {
    pub label: String,
    /// In minor units, and never negative.
    pub parts: [i128; 3],
}

fn figure(title: &str, legend: &str, height: f64, shapes: &str) -> String {
    let title = clipped(title, 80);
    format!(
        "<figure class=\"card\"><figcaption><h2>{title}</h2>{legend}</figcaption>\
         <svg viewBox=\"0 0 {WIDTH} {height}\" role=\"img\" aria-label=\"{title}\">\n{shapes}</svg></figure>\n"
    )
}

/// One lying bar for each count, in the order given.
pub(super) fn bars(tally: &Tally) -> String {
    const BARS_MAX: usize = 24;
    const PITCH: f64 = 29.0;
    const START: f64 = 170.0;
    let shown = &tally.counts[..tally.counts.len().min(BARS_MAX)];
    let count_max = shown.iter().map(|(_, count, _)| *count).fold(1, u64::max);
    let mut shapes = String::new();
    for (at, (name, count, tone)) in shown.iter().enumerate() {
        let class = match tone {
            Tone::Good => "good",
            Tone::Differing => "differing",
            Tone::Open => "open",
        };
        let (top, length) =
            (at as f64 * PITCH + 5.0, (*count as f64 / count_max as f64 * (WIDTH - START - 90.0)).max(2.0));
        let (base, end, count) = (top + 14.0, START + length + 8.0, Value::count(*count));
        shapes += &format!(
            "<g><title>{}</title><text y=\"{base}\">{}</text>\
             <rect class=\"{class}\" x=\"{START}\" y=\"{top}\" width=\"{length:.1}\" height=\"19\" rx=\"3\"/>\
             <text class=\"figure\" x=\"{end:.1}\" y=\"{base}\">{}</text></g>\n",
            clipped(name, 200),
            clipped(name, 22),
            count.shown(),
        );
    }
    let left_out = tally.counts.len() - shown.len();
    let note = if left_out > 0 { format!("<span>{left_out} more are not drawn</span>") } else { String::new() };
    figure(tally.title, &note, shown.len() as f64 * PITCH, &shapes)
}

/// Standing bars over an axis of round amounts.
pub(super) fn stacks(chart: &StackChart) -> String {
    const TOP: f64 = 10.0;
    const BASE: f64 = 160.0;
    const LABELS_MAX: usize = 5;
    let money = |digits| Value::Number { digits, decimals: chart.decimals }.shown().into_owned();
    let tallest = chart.stacks.iter().map(|stack| stack.parts.iter().sum()).fold(1, i128::max);
    let unit = 10_i128.pow(tallest.ilog10().saturating_sub(1));
    let step =
        [1, 2, 5, 10, 20, 25].map(|times| times * unit).into_iter().find(|step| step * 4 >= tallest).unwrap_or(tallest);
    let step_count = (tallest + step - 1) / step;
    let height_of = |minor: i128| minor as f64 / (step * step_count) as f64 * (BASE - TOP);
    let are_whole = step % 10_i128.pow(chart.decimals) == 0;
    let tick = |minor| {
        if are_whole { Value::count(minor / 10_i128.pow(chart.decimals)).shown().into_owned() } else { money(minor) }
    };
    let start = 12.0 + 6.6 * tick(step * step_count).len() as f64;

    let mut shapes = String::new();
    for minor in (0..=step_count).map(|steps| steps * step) {
        let y = BASE - height_of(minor);
        shapes += &format!("<line x1=\"{start:.1}\" x2=\"{WIDTH}\" y1=\"{y:.1}\" y2=\"{y:.1}\"/>");
        shapes +=
            &format!("<text class=\"tick end\" x=\"{:.1}\" y=\"{:.1}\">{}</text>\n", start - 8.0, y + 4.0, tick(minor));
    }
    let pitch = (WIDTH - start) / chart.stacks.len() as f64;
    let width = (pitch * 0.72).min(56.0);
    for (at, Stack { label, parts }) in chart.stacks.iter().enumerate() {
        let (middle, mut y) = (start + (at as f64 + 0.5) * pitch, BASE);
        for (series, &minor) in parts.iter().enumerate().filter(|(_, minor)| **minor > 0) {
            let (x, height) = (middle - width / 2.0, height_of(minor).max(1.5));
            y -= height;
            shapes += &format!(
                "<rect class=\"series{series}\" x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\">\
                 <title>{label}, {}: {}</title></rect>\n",
                escaped(&chart.series[series]),
                money(minor),
            );
        }
        if at % chart.stacks.len().div_ceil(LABELS_MAX) == 0 {
            let x = middle.clamp(36.0, WIDTH - 36.0);
            shapes += &format!("<text class=\"tick middle\" x=\"{x:.1}\" y=\"{}\">{label}</text>\n", BASE + 18.0);
        }
    }
    let key = |(series, name): (usize, &String)| {
        format!("<span><i class=\"series{series}\"></i>{}</span>", clipped(name, 30))
    };
    figure(&chart.title, &chart.series.iter().enumerate().map(key).collect::<String>(), BASE + 24.0, &shapes)
}
